package integration

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"iter"
	"maps"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/heddle-sched/heddle/"

// mayImport has a line for each package of the module, with the others that it may import,
// beside those that anybody may. A path that ends in /... stands for all below it too, and ~ for
// services/scheduler. A package's line is the longest that matches. Tests may import anything.
var mayImport = map[string]string{
	"": "internal/cli",

	"proto/heddle/v1":   "",
	"client/...":        "proto/... internal/leader internal/paging",
	"agent":             "proto/... internal/leader agent/runtime agent/runtime/fake",
	"agent/runtime/...": "proto/... agent/runtime/... internal/serial internal/timers",
	"examples/...":      "proto/... client agent agent/runtime",

	"~":                        "proto/... ~/config ~/model ~/core ~/tenant ~/term/... ~/rpc/...",
	"~/config":                 "internal/yamlfile",
	"~/config/placement":       "~/config",
	"~/config/yarn":            "~/config internal/yamlfile",
	"~/config/configfile":      "~/config ~/config/yarn internal/yamlfile",
	"~/config/lint":            "~/config/... ~/core",
	"~/model":                  "~/config",
	"~/store":                  "~/config ~/model github.com/hashicorp/go-memdb",
	"~/core":                   "~/config ~/config/placement ~/model ~/store ~/core/internal/...",
	"~/core/internal/explain":  "~/config ~/model ~/core/internal/vec ~/core/internal/state ~/core/internal/entitle ~/core/internal/outlook ~/core/internal/preempt ~/core/internal/nodetype",
	"~/core/internal/cycle":    "~/config ~/model ~/core/internal/vec ~/core/internal/state ~/core/internal/entitle ~/core/internal/outlook ~/core/internal/preempt",
	"~/core/internal/preempt":  "~/config ~/model ~/core/internal/vec ~/core/internal/state ~/core/internal/entitle",
	"~/core/internal/outlook":  "~/model ~/core/internal/state internal/timers",
	"~/core/internal/entitle":  "~/config ~/core/internal/vec ~/core/internal/fairshare ~/core/internal/state",
	"~/core/internal/state":    "~/config ~/model ~/store ~/core/internal/vec ~/core/internal/fairshare ~/core/internal/rank ~/core/internal/pack ~/core/internal/bag ~/core/internal/usage ~/core/internal/nodetype internal/serial internal/timers",
	"~/core/internal/nodetype": "~/model ~/core/internal/vec ~/core/internal/rank ~/core/internal/bag",
	"~/core/internal/usage":    "~/config ~/model ~/store",
	"~/core/internal/...":      "~/model ~/core/internal/vec",
	"~/core/promises":          "",
	"~/coretest":               "~/config ~/model ~/core",
	"~/tenant":                 "",
	"~/journal":                "~/config ~/model",
	"~/journal/bolt":           "~/journal go.etcd.io/bbolt/...",
	"~/journal/etcd":           "~/journal internal/sleep go.etcd.io/etcd/...",
	"~/term/election":          "~/config ~/model ~/core ~/journal/... internal/sleep go.etcd.io/etcd/...",
	"~/term/writer":            "~/model ~/core ~/tenant",
	"~/term/feed":              "~/model",
	"~/rpc/rules":              "proto/...",
	"~/rpc/wire":               "proto/... ~/config ~/model ~/core",
	"~/rpc/rpcerror":           "proto/... ~/model ~/tenant ~/journal ~/term/writer",
	"~/rpc/auth":               "proto/... ~/tenant internal/credentials",
	"~/rpc/intake":             "proto/... ~/tenant ~/rpc/rpcerror",
	"~/rpc/hub":                "proto/... ~/model ~/core ~/term/writer ~/rpc/auth ~/rpc/rpcerror ~/rpc/rules ~/rpc/wire",
	"~/rpc/api":                "proto/... ~/config ~/model ~/store ~/core ~/tenant ~/term/feed ~/term/writer ~/rpc/...",
	"~/http/local":             "proto/... ~/config internal/paging",
	"~/http/rest/...":          "proto/... ~/http/rest/...",
	"~/http/metrics":           "proto/... ~/config ~/model ~/http/local internal/paging",
	"~/http/yarnapi":           "proto/... ~/config ~/model ~/http/local ~/rpc/rules internal/paging",
	"~/http/web":               "proto/... ~/config ~/model ~/http/local ~/rpc/api internal/report internal/terminal internal/paging",
	"~/http/views":             "proto/... ~ ~/model ~/rpc/auth ~/http/...",

	"services/simulator":          "proto/... ~/config ~/model ~/core ~/rpc/wire agent/runtime agent/runtime/fake services/simulator/scenario",
	"services/simulator/scenario": "proto/... ~/config ~/config/configfile ~/model ~/core ~/rpc/rules ~/rpc/wire internal/workload internal/yamlfile",
	"services/simulator/trace":    "proto/... ~/config ~/model ~/rpc/rules ~/rpc/wire internal/report internal/workload internal/yamlfile services/simulator/scenario",
	"services/simulator/setup":    "~/config internal/report internal/workload services/simulator/scenario services/simulator/trace",
	"services/simulator/results":  "proto/... ~/config ~/model ~/core ~/rpc/wire internal/report internal/terminal services/simulator services/simulator/scenario",
	"services/simulator/sizing":   "~/config ~/model ~/core internal/report internal/terminal internal/workload services/simulator services/simulator/results services/simulator/scenario",
	"services/simulator/page":     "~/config internal/report services/simulator/results services/simulator/sizing",

	"internal/duration":    "",
	"internal/paging":      "",
	"internal/plural":      "",
	"internal/resource":    "",
	"internal/serial":      "",
	"internal/timers":      "",
	"internal/sleep":       "",
	"internal/suggest":     "",
	"internal/child":       "",
	"internal/credentials": "",
	"internal/terminal":    "",
	"internal/yamlfile":    "",
	"internal/leader":      "proto/... internal/credentials",
	"internal/report":      "proto/... internal/terminal",
	"internal/workload":    "proto/... internal/yamlfile",
	"internal/cli/demo":    "proto/... client internal/child internal/report internal/terminal",
	"internal/cli": "proto/... client agent/... services/... internal/cli/... internal/child internal/credentials internal/leader " +
		"internal/report internal/sleep internal/terminal internal/workload internal/yamlfile",

	"internal/testkit/...": "~ agent internal/credentials internal/leader internal/testkit/... go.etcd.io/etcd/...",
	"integration/...":      "client internal/child internal/testkit/...",
}

const (
	anybodyMayImport = "internal/duration internal/plural internal/resource internal/suggest"
	// storage has the libraries that also need a place in a package's line.
	storage = "go.etcd.io/... github.com/hashicorp/go-memdb"
)

// goPackage is a package without its tests, as go list describes it.
type goPackage struct {
	ImportPath, Dir  string
	Imports, GoFiles []string
}

func goList(t *testing.T, pattern string) (packages []goPackage) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-json=ImportPath,Dir,Imports,GoFiles", module+pattern).Output()
	require.NoError(t, err)
	for list := json.NewDecoder(bytes.NewReader(out)); list.More(); {
		var p goPackage
		require.NoError(t, list.Decode(&p))
		packages = append(packages, p)
	}
	require.NotEmpty(t, packages)
	return packages
}

// shorten drops the module from an import path.
func shorten(path string) (short string, ours bool) {
	short, ours = strings.CutPrefix(path+"/", module)
	return strings.TrimSuffix(short, "/"), ours
}

// matching returns the longest of the patterns that covers a path.
func matching(path string, patterns iter.Seq[string]) (longest string, found bool) {
	for pattern := range patterns {
		tree, below := strings.CutSuffix(strings.Replace(pattern, "~", "services/scheduler", 1), "/...")
		if (path == tree || below && strings.HasPrefix(path, tree+"/")) && len(pattern) >= len(longest) {
			longest, found = pattern, true
		}
	}
	return longest, found
}

func TestEachPackageImportsOnlyWhatItMay(t *testing.T) {
	for _, p := range goList(t, "...") {
		name, _ := shorten(p.ImportPath)
		line, listed := matching(name, maps.Keys(mayImport))
		if !assert.True(t, listed, "%s needs a line in mayImport", name) {
			continue
		}
		for _, path := range p.Imports {
			imported, ours := shorten(path)
			if _, stores := matching(imported, strings.FieldsSeq(storage)); ours || stores {
				_, allowed := matching(imported, strings.FieldsSeq(mayImport[line]+" "+anybodyMayImport))
				assert.True(t, allowed, "%s may not import %s", name, imported)
			}
		}
	}
}

func TestTheCoreHasNoClockGoroutineOrIO(t *testing.T) {
	pure := []string{"cmp", "container/heap", "encoding/binary", "errors", "fmt", "hash/fnv", "iter", "maps", "math", "math/bits", "slices", "strconv", "strings", "time"}
	var files []string
	for _, p := range goList(t, "services/scheduler/core/...") {
		for _, imported := range p.Imports {
			if !strings.HasPrefix(imported, module) {
				assert.Contains(t, pure, imported, p.ImportPath)
			}
		}
		for _, name := range p.GoFiles {
			files = append(files, filepath.Join(p.Dir, name))
		}
	}
	allowed := map[string][]string{
		"time": {"Duration", "Microsecond", "Millisecond", "Second", "Minute", "Hour"},
		"fmt":  {"Errorf", "Sprint", "Sprintf"},
	}
	for _, name := range files {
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
