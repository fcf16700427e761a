package placement

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

// fixedTree lets any path under root.users be created.
type fixedTree map[string]Kind

var tree = fixedTree{
	"root": Parent, "root.default": Leaf, "root.users": Parent, "root.users.ops": Parent,
	"root.ml": Parent, "root.ml.train": Leaf, "root.ml.test": Leaf, "root.ml.default": Leaf,
	"root.etl": Parent, "root.etl.test": Leaf,
}

func (t fixedTree) Kind(path string) Kind {
	if t[path] == Missing && strings.HasPrefix(path, "root.users.") {
		return Creatable
	}
	return t[path]
}

func (t fixedTree) Named(name string) (paths []string) {
	for path := range t {
		if strings.HasSuffix(path, "."+name) {
			paths = append(paths, path)
		}
	}
	return paths
}

func TestChoose(t *testing.T) {
	for _, test := range []struct {
		name, rules string
		req         Request
		want        string // a path, or part of an error
		is          error
	}{
		{name: "nothing asked", want: "root.default"},
		{name: "full path", req: Request{Queue: "root.ml.train"}, want: "root.ml.train"},
		{name: "path without root", req: Request{Queue: "ml.test"}, want: "root.ml.test"},
		{name: "short name", req: Request{Queue: "train"}, want: "root.ml.train"},
		{name: "root's child goes first", req: Request{Queue: "default"}, want: "root.default"},
		{name: "under a short name", req: Request{Queue: "ops.new"}, want: "root.users.ops.new"},
		{name: "ambiguous", req: Request{Queue: "test"}, want: "root.etl.test and root.ml.test"},
		{name: "parent", req: Request{Queue: "ml"}, want: "is a parent"},
		{name: "missing", req: Request{Queue: "lm"}, want: "no such queue: root.lm", is: ErrNoQueue},
		{name: "empty name", req: Request{Queue: "users..a"}, want: "cannot be empty"},
		{name: "too deep", req: Request{Queue: "users" + strings.Repeat(".a", 64)}, want: "deeper than"},

		{name: "dots in a user", rules: "{queue: users.$user}", req: Request{User: "a.b"}, want: "root.users.a_dot_b"},
		{name: "the user root", rules: "{queue: $user, otherwise: reject}", req: Request{User: "root"}, want: "queue: root.root", is: ErrNoQueue},
		{name: "an application's name cannot climb", rules: "{queue: $app}", req: Request{App: "root.ml.train"}, want: "root.default"},
		{name: "all conditions must hold", rules: "{users: [a], groups: [g], queue: train}", req: Request{User: "a"}, want: "root.default"},
		{name: "any group", rules: "{groups: [g], apps: ['*'], queue: train}", req: Request{Groups: []string{"f", "g"}}, want: "root.ml.train"},
		{name: "reject", rules: "{users: [b], queue: train}, {reject: true}", want: "placement rule 2", is: ErrRejected},
		{name: "no group", rules: "{queue: users.$primaryGroup, otherwise: reject}", want: "has no $primaryGroup"},
		{name: "secondary group must exist", rules: "{queue: users.$secondaryGroup.$user}",
			req: Request{User: "a", Groups: []string{"ops", "new", "ops"}}, want: "root.users.ops.a"},
		{name: "the primary group is not secondary", rules: "{queue: ml.$secondaryGroup}", req: Request{Groups: []string{"train"}}, want: "root.default"},
		{name: "create none", rules: "{queue: users.a, create: none}", want: "root.default"},
		{name: "create leaf", rules: "{queue: users.new.a, create: leaf}, {queue: users.ops.a, create: leaf}", want: "root.users.ops.a"},
		{name: "changed default", rules: "{default: train}, {queue: ml, otherwise: default}, {reject: true}", want: "root.ml.train"},
		{name: "default as a variable", rules: "{users: [b], default: train}, {queue: $default}", req: Request{Queue: "train"}, want: "root.default"},
		{name: "requested passes over default", rules: "{queue: $requested, otherwise: reject}, {queue: train}", req: Request{Queue: "default"}, want: "root.ml.train"},
		{name: "requested takes root.default", rules: "{queue: root.$requested}, {queue: train}", req: Request{Queue: "root.default"}, want: "root.default"},
		{name: "under root, no short names", rules: "{queue: root.$requested, otherwise: reject}", req: Request{Queue: "train"}, want: "queue: root.train", is: ErrNoQueue},
		{name: "root is not a new leaf", rules: "{queue: root.$requested, otherwise: reject}", req: Request{Queue: "root"}, want: "root is a parent"},
		{name: "requested stays under its prefix", rules: "{queue: root.users.$requested}", req: Request{Queue: "root.default"}, want: "root.users.root.default"},
	} {
		t.Run(test.name, func(t *testing.T) {
			cfg, err := config.Parse("rules", []byte("placement: ["+test.rules+"]"))
			require.NoError(t, err)
			path, err := Choose(cfg.Placement, test.req, tree)
			if !strings.Contains(test.want, " ") {
				require.NoError(t, err)
				assert.Equal(t, test.want, path)
				return
			}
			require.ErrorContains(t, err, test.want)
			for _, sentinel := range []error{ErrNoQueue, ErrRejected} {
				assert.Equal(t, errors.Is(test.is, sentinel), errors.Is(err, sentinel), sentinel)
			}
		})
	}
}
