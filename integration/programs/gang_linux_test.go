package programs

import (
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/internal/testkit/porttest"
)

// gangMember makes the test binary a member of a gang.
const gangMember = "gang-member"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// exchange tells every peer this member's rank, and prints those that it hears.
func exchange(port string) {
	peers, rank := strings.Split(os.Getenv("HEDDLE_PEERS"), ","), must(strconv.Atoi(os.Getenv("HEDDLE_RANK")))
	listener := must(net.Listen("tcp", net.JoinHostPort(peers[rank], port)))
	for _, host := range slices.Delete(slices.Clone(peers), rank, rank+1) {
		conn, err := net.Dial("tcp", net.JoinHostPort(host, port))
		for ; err != nil; conn, err = net.Dial("tcp", net.JoinHostPort(host, port)) {
			time.Sleep(10 * time.Millisecond)
		}
		must(fmt.Fprint(conn, rank))
		must(0, conn.Close())
	}
	var heard []string
	for range len(peers) - 1 {
		heard = append(heard, string(must(io.ReadAll(must(listener.Accept())))))
	}
	slices.Sort(heard)
	fmt.Println(rank, "heard", heard)
}

func TestAGangOfThreeFindsItsPeers(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	// Each member can listen only at an address of its own, so a wrong list of peers fails.
	for _, host := range []string{"127.0.0.2", "127.0.0.3", "127.0.0.4"} {
		s.agent("--name", "at-"+host, "--host", host, "--resources", "cpu=1")
	}
	_, port, err := net.SplitHostPort(porttest.Reserve(t))
	require.NoError(t, err)
	s.must(ann, "submit --name ring --count 3 --gang --resources cpu=1 --wait", share(t, must(os.Executable())), gangMember, port)
	assert.ElementsMatch(t, []string{"0 heard [1 2]\n", "1 heard [0 2]\n", "2 heard [0 1]\n"}, slices.Collect(strings.Lines(s.must(ann, "logs ring"))))
}
