package integration

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/heddle-sched/heddle/"

// goList returns one of go list's fields, such as Deps or Imports, for the packages that match.
func goList(t *testing.T, field, pattern string) []string {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", "{{join ."+field+" \"\\n\"}}", module+pattern).Output()
	require.NoError(t, err)
	require.NotEmpty(t, out)
	return strings.Fields(string(out))
}

func TestImportsRunOneWay(t *testing.T) {
	servers := []string{module + "services", module + "internal/cli", "github.com/hashicorp/go-memdb", "go.etcd.io"}
	for pattern, banned := range map[string][]string{
		"client":                        slices.Concat(servers, []string{module + "agent"}),
		"agent/...":                     servers,
		"proto/...":                     slices.Concat(servers, []string{module + "agent", module + "client"}),
		"services/scheduler/core/...":   {module + "proto", module + "agent", "google.golang.org/grpc", "go.etcd.io"},
		"services/scheduler/http/views": {module + "services/simulator", module + "agent", module + "internal/cli"},
		"services/simulator/...":        {module + "services/scheduler/rpc/api", module + "services/scheduler/term/writer", module + "internal/cli", "go.etcd.io"},
	} {
		for _, dependency := range goList(t, "Deps", pattern) {
			assert.False(t, slices.ContainsFunc(banned, func(prefix string) bool { return strings.HasPrefix(dependency, prefix) }),
				"%s depends on %s", pattern, dependency)
		}
	}
}

func TestTheCoreHasNoClockGoroutineOrIO(t *testing.T) {
	pure := []string{"cmp", "container/heap", "encoding/binary", "errors", "fmt", "iter", "maps", "math", "math/bits", "slices", "strings", "time"}
	for _, imported := range goList(t, "Imports", "services/scheduler/core/...") {
		if !strings.HasPrefix(imported, module) {
			assert.Contains(t, pure, imported)
		}
	}
	allowed := map[string][]string{
		"time": {"Duration", "Microsecond", "Millisecond", "Second", "Minute", "Hour"},
		"fmt":  {"Errorf", "Sprint", "Sprintf"},
	}
	files, err := filepath.Glob("../services/scheduler/core/*.go")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, name := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.GoStmt, *ast.ChanType:
				t.Errorf("%s has a goroutine or a channel", name)
			case *ast.SelectorExpr:
				if pkg, ok := node.X.(*ast.Ident); ok && allowed[pkg.Name] != nil {
					assert.Contains(t, allowed[pkg.Name], node.Sel.Name, name)
				}
			}
		}
	}
}
