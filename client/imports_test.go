package client_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheSDKCompilesInNothingOfTheScheduler(t *testing.T) {
	t.Parallel()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.Contains(t, string(out), "google.golang.org/grpc")
	require.NotRegexp(t, `heddle/services|go\.etcd\.io|memdb|k8s\.io`, string(out))
}
