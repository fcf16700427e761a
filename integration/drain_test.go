package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEvictingSaysWhyOtherNodesLoseContainers(t *testing.T) {
	t.Parallel()
	s, c := smallCluster(t)
	s.Must(words("submit --name train --queue root.ml --count 6 --gang --resources cpu=1")...)
	awaitCounts(t, c, "train", counts{Running: 6})
	assert.Contains(t, s.Must(words("preempt --node n-0 --dry-run")...), "Would warn 6 containers")
	assert.Regexp(t, `(?s)Warned 6 containers.*Those on other nodes go with`, s.Must(words("drain n-0 --evict")...))
}
