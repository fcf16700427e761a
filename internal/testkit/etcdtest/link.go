package etcdtest

import (
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// Link is a path to a member that a test can cut, as a network would be: its
// connections stay open, and nothing passes until it is mended.
type Link struct {
	URL string

	gate sync.RWMutex
	cut  atomic.Bool
}

// NewLink returns an intact link to a member.
func NewLink(t testing.TB, to Member) *Link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	link := &Link{URL: "http://" + listener.Addr().String()}
	t.Cleanup(func() {
		_ = listener.Close()
		link.Mend()
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", strings.TrimPrefix(to.URL, "http://"))
			if err != nil {
				_ = near.Close()
				continue
			}
			go link.relay(near, far)
			go link.relay(far, near)
		}
	}()
	return link
}

// Cut holds back all traffic.
func (l *Link) Cut() {
	if !l.cut.Swap(true) {
		l.gate.Lock()
	}
}

// Mend delivers what was held back.
func (l *Link) Mend() {
	if l.cut.Swap(false) {
		l.gate.Unlock()
	}
}

func (l *Link) relay(to, from net.Conn) {
	_, _ = io.Copy(gated{to, &l.gate}, from)
	_ = to.Close()
}

type gated struct {
	io.Writer
	gate *sync.RWMutex
}

func (g gated) Write(data []byte) (int, error) {
	g.gate.RLock()
	defer g.gate.RUnlock()
	return g.Writer.Write(data)
}
