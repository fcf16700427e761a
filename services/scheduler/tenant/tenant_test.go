package tenant

import (
	"context"
	"net"
	"strconv"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/peer"
)

func TestATenantIsAUserOrElseAConnection(t *testing.T) {
	call := peer.NewContext(t.Context(), &peer.Peer{Addr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 5}})
	require.Equal(t, "the scheduler", Of(t.Context()).String())
	require.Equal(t, "the connection from 127.0.0.1:5", Of(call).String())
	require.Equal(t, `user "ann"`, Of(WithUser(call, "ann")).String())
	require.NotEqual(t, Of(call), Of(WithUser(call, "127.0.0.1:5")))
}

func TestEachGreedyTenantLeavesHalf(t *testing.T) {
	q := NewQuota(800)
	for i, want := range []int{400, 200, 100} {
		greedy, had := Tenant{user: strconv.Itoa(i)}, 0
		for ok := true; ok; {
			had, ok = q.Take(greedy, 1)
		}
		require.Equal(t, want, had)
		defer q.Return(greedy, had)
	}
	_, ok := q.Take(Tenant{user: "modest"}, 10)
	require.True(t, ok)
	q.Return(Tenant{user: "modest"}, 10)
	require.Len(t, q.held, 3)
	require.Equal(t, 100, q.free)
}

func TestAFloodStandsInLineOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns := &Turns{What: "dry runs", Each: 1, All: 1, Waiting: 4}
		first, err := turns.Take(WithUser(t.Context(), "first"))
		require.NoError(t, err)

		var served []string
		ask := func(ctx context.Context, user string) {
			go func() {
				if done, err := turns.Take(WithUser(ctx, user)); err == nil {
					served = append(served, user)
					done()
				}
			}()
			synctest.Wait()
		}
		impatient, giveUp := context.WithCancel(t.Context())
		ask(impatient, "gone")
		ask(impatient, "gone")
		for range 4 {
			ask(t.Context(), "noisy")
		}
		_, err = turns.Take(WithUser(t.Context(), "noisy"))
		require.ErrorIs(t, err, ErrOverloaded)
		require.ErrorContains(t, err, `user "noisy" has 4 dry runs in progress`)
		ask(t.Context(), "quiet")
		giveUp()
		synctest.Wait()

		first()
		synctest.Wait()
		require.Equal(t, []string{"noisy", "quiet", "noisy", "noisy", "noisy"}, served)
		require.Empty(t, turns.lines)
	})
}
