//go:build compose

package integration

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/integration/harness"
)

// The base images are stand-ins made from this machine's Go and etcd, so the
// test pulls nothing and still builds the Dockerfile that users build.

// tool runs a program in the repository, and returns its output.
func tool(t *testing.T, env []string, argv ...string) string {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = harness.Root(t), append(os.Environ(), env...)
	result := harness.Finish(t, cmd)
	require.Zero(t, result.Status, "%s\n%s%s", strings.Join(argv, " "), result.Stdout, result.Stderr)
	return strings.TrimSpace(result.Stdout)
}

// standIn returns an image of the directory that fill fills. It is kept for as long as its version is current.
func standIn(t *testing.T, name, version, env string, fill func(root string)) string {
	repository := "heddle-stand-in-" + name
	image := fmt.Sprintf("%s:%.12x", repository, sha256.Sum256([]byte(version)))
	kept := strings.Fields(tool(t, nil, "docker", "images", "--format", "{{.Repository}}:{{.Tag}}", repository))
	for _, other := range kept {
		if other == image {
			return image
		}
		tool(t, nil, "docker", "rmi", "--force", other)
	}
	root := filepath.Join(t.TempDir(), "root")
	require.NoError(t, os.MkdirAll(filepath.Join(root, "tmp"), 0o755))
	fill(root)
	tool(t, nil, "bash", "-o", "pipefail", "-c", `tar -C "$0" -c . | docker import --change "ENV $1" - "$2"`, root, env, image)
	return image
}

// goImage has the toolchain, the modules and a warm build cache, and needs no network.
func goImage(t *testing.T) string {
	modules, err := os.ReadFile(filepath.Join(harness.Root(t), "go.mod"))
	require.NoError(t, err)
	version := tool(t, nil, "go", "version") + string(modules)
	return standIn(t, "go", version, "PATH=/goroot/bin GOMODCACHE=/modules GOCACHE=/cache GOPROXY=off", func(root string) {
		tool(t, nil, "cp", "-RL", "--no-preserve=mode", tool(t, nil, "go", "env", "GOROOT"), root+"/goroot")
		tool(t, nil, "chmod", "-R", "+x", root+"/goroot/bin", root+"/goroot/pkg/tool")
		tool(t, nil, "go", "mod", "download")
		downloads := "GOPROXY=file://" + tool(t, nil, "go", "env", "GOMODCACHE") + "/cache/download"
		tool(t, []string{downloads, "GOMODCACHE=" + root + "/modules"}, "go", "mod", "download", "-modcacherw")

		userCache, err := os.UserCacheDir()
		require.NoError(t, err)
		cache := filepath.Join(userCache, "heddle-compose-build")
		tool(t, []string{"CGO_ENABLED=0", "GOCACHE=" + cache}, "go", "build", "-trimpath", "./internal/cli")
		tool(t, nil, "cp", "-R", cache, root+"/cache")
	})
}

// etcdImage has etcd and the libraries that it is linked with.
func etcdImage(t *testing.T) string {
	etcd, err := exec.LookPath("etcd")
	if err != nil {
		t.Skip("etcd is not installed")
	}
	return standIn(t, "etcd", tool(t, nil, etcd, "--version"), "PATH="+filepath.Dir(etcd), func(root string) {
		linked, _ := exec.Command("ldd", etcd).Output() // fails for a static binary, which needs none
		files := append(regexp.MustCompile(`/\S+`).FindAllString(string(linked), -1), etcd)
		tool(t, nil, append([]string{"cp", "-L", "--parents", "--target-directory", root}, files...)...)
	})
}
