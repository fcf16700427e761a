//go:build compose

package integration

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/integration/harness"
)

// The base images are stand-ins made from this machine's Go and etcd, so the
// test pulls nothing and still builds the Dockerfile that users build.

// toolPatience is for one program, which may be compiling all of Heddle on a busy machine.
const toolPatience = 10 * time.Minute

// tool runs a program in the repository, and returns its output. It logs one that was slow.
func tool(t *testing.T, env []string, argv ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), toolPatience) // cleanups outlast the test's context
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = harness.Root(t), append(os.Environ(), env...), time.Second
	began := time.Now()
	result := harness.Finish(t, cmd)
	if took := time.Since(began); took > 5*time.Second {
		t.Logf("%v: %.120s", took.Round(time.Second), strings.Join(argv, " "))
	}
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

// goImage has what it takes to build Heddle with no network: the compiler, the
// packages that Heddle imports, and those compiled. It has nothing else, because
// Docker may compare every file of an image after each step of a Dockerfile.
func goImage(t *testing.T) string {
	userCache, err := os.UserCacheDir()
	require.NoError(t, err)
	cache := filepath.Join(userCache, "heddle-compose-build")
	static := []string{"CGO_ENABLED=0", "GOCACHE=" + cache}
	imported := func(env []string, format string) []string {
		list := tool(t, slices.Concat(static, env), "go", "list", "-deps", "-f", "{{if not (and .Module .Module.Main)}}"+format+"{{end}}", ".")
		return strings.Split(list, "\n")
	}
	packages := imported(nil, "{{.ImportPath}}")
	modules, err := os.ReadFile(filepath.Join(harness.Root(t), "go.mod"))
	require.NoError(t, err)
	version := fmt.Sprint(tool(t, nil, "go", "version"), string(modules), packages)

	return standIn(t, "go", version, "PATH=/goroot/bin GOMODCACHE=/modules GOCACHE=/cache GOPROXY=off", func(root string) {
		goroot := tool(t, nil, "go", "env", "GOROOT")
		tool(t, nil, "cp", "-RL", "--no-preserve=mode", goroot, root+"/goroot")
		tool(t, nil, "chmod", "-R", "+x", root+"/goroot/bin", root+"/goroot/pkg/tool")
		tool(t, nil, "go", "mod", "download")
		downloads := "GOPROXY=file://" + tool(t, nil, "go", "env", "GOMODCACHE") + "/cache/download"
		tool(t, []string{downloads, "GOMODCACHE=" + root + "/modules"}, "go", "mod", "download", "-modcacherw")

		const sources = `{{range .GoFiles}}{{$.Dir}}/{{.}}
{{end}}{{range .SFiles}}{{$.Dir}}/{{.}}
{{end}}{{range .EmbedFiles}}{{$.Dir}}/{{.}}
{{end}}`
		keepOnly(t, root, imported([]string{"GOMODCACHE=" + root + "/modules", "GOROOT=" + root + "/goroot"}, sources),
			regexp.MustCompile(`^/goroot/(bin|pkg|go\.env|VERSION)|^/modules/cache/|/go\.mod$|\.(h|syso)$`))

		tool(t, static, "go", "build", "-trimpath", "./internal/cli")
		tool(t, nil, "cp", "-R", cache, root+"/cache")
	})
}

// keepOnly removes what is below root but for the files named, and those whose path from root matches.
func keepOnly(t *testing.T, root string, files []string, pattern *regexp.Regexp) {
	slices.Sort(files)
	var unwanted []string
	require.NoError(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if _, named := slices.BinarySearch(files, path); !named && !pattern.MatchString(path[len(root):]) && path != root+"/tmp" {
			unwanted = append(unwanted, path)
		}
		return err
	}))
	for _, path := range slices.Backward(unwanted) {
		_ = os.Remove(path) // a directory that still has a file stays
	}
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
