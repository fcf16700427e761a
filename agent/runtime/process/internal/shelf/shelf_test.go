package shelf

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestWhoeverHasMostPaysAndNothingStaysForEver(t *testing.T) {
	s, now := New(Limits{Bytes: 100, Items: 10, Age: time.Hour}), time.Now()
	s.Put(Item{"quiet", "ann", 1, now})
	for _, key := range []string{"first", "second", "third"} {
		s.Put(Item{key, "bob", 30, now.Add(time.Minute)})
	}
	require.Empty(t, s.Trim(now))
	s.Put(Item{"tiny", "ann", 0, now.Add(time.Minute)})
	require.Equal(t, []string{"first"}, s.Trim(now), "an empty item counts as a tenth")

	s.Take("second")
	require.Equal(t, []string{"quiet"}, s.Trim(now.Add(time.Hour+1)))
	require.ElementsMatch(t, []string{"third", "tiny"}, s.Trim(now.Add(2*time.Hour)))
	require.Empty(t, s.users)
	require.Zero(t, s.bytes)
}
