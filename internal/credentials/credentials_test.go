package credentials

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func newSet(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "set")
	require.NoError(t, Init(dir, []string{"heddle.example.com", "10.0.0.7"}, "alice"))
	return dir
}

func TestASetIsPrivateAndTheSchedulerHoldsNoClientsSecret(t *testing.T) {
	dir := newSet(t)
	alice, err := ReadClient(ClientPath(dir, "alice"))
	require.NoError(t, err)
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		require.NoError(t, err)
		info, err := entry.Info()
		require.NoError(t, err)
		assert.Zero(t, info.Mode().Perm()&0o077, path)
		return nil
	}))
	list, err := os.ReadFile(listPath(dir))
	require.NoError(t, err)
	assert.NotContains(t, string(list), alice.Token)
	assert.Contains(t, string(list), Digest([]byte(alice.Token)))
	assert.NoFileExists(t, filepath.Join(dir, SchedulerDir, authorityKeyFile))
}

func TestBadInputChangesNothing(t *testing.T) {
	dir := newSet(t)
	before, err := List(dir)
	require.NoError(t, err)
	require.ErrorContains(t, Init(dir, nil), "is not empty")
	require.ErrorContains(t, Remove(dir, "bob"), `no identity "bob"`)
	for want, id := range map[string]Identity{
		`"Alice" is taken`:       {Name: "Alice", Role: RoleUser},
		`"../bob" is not a name`: {Name: "../bob", Role: RoleUser},
		`"*" is not a name`:      {Name: "bob", Role: RoleUser, Groups: []string{"*"}},
		`"root" is not a role`:   {Name: "bob", Role: "root"},
	} {
		_, err := Add(dir, id, Token)
		require.ErrorContains(t, err, want)
	}
	after, err := List(dir)
	require.NoError(t, err)
	require.Equal(t, before, after)

	fresh := filepath.Join(t.TempDir(), "fresh")
	require.ErrorContains(t, Init(fresh, []string{"host:7070"}), "leave out any scheme and port")
	require.ErrorContains(t, Init(fresh, nil, "agent"), `"agent" is taken`)
	require.NoDirExists(t, fresh)
}

func TestAdditionsAtOneMomentAreAllKept(t *testing.T) {
	dir := newSet(t)
	var adding sync.WaitGroup
	for i := range 8 {
		adding.Go(func() {
			_, err := Add(dir, Identity{Name: fmt.Sprint("u", i), Role: RoleUser}, Token)
			assert.NoError(t, err)
		})
	}
	adding.Wait()
	identities, err := List(dir)
	require.NoError(t, err)
	require.Len(t, identities, 3+8)
}

func TestAClientsFileAsAnEditorSavesIt(t *testing.T) {
	path := ClientPath(newSet(t), "alice")
	want, err := ReadClient(path)
	require.NoError(t, err)
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, []byte("\ufeff"+strings.ReplaceAll(string(data), "\n", "\r\n")), 0o600))
	got, err := ReadClient(path)
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func TestErrorsNameTheFileAndQuoteNoSecret(t *testing.T) {
	for content, want := range map[string]string{
		`heddle_SECRET`:               "is not a file of this kind",
		`{"tokn": "heddle_SECRET"}`:   `unknown field "tokn"`,
		`{}`:                          "neither a token nor a certificate",
		`{"token":"SECRET","ca":"x"}`: `"ca" is not a PEM certificate`,
		`{"certificate":"SECRET"}`:    `"certificate" and "key"`,
	} {
		path := filepath.Join(t.TempDir(), "client.json")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		_, err := DialOptions(path)
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, path)
		require.NotContains(t, err.Error(), "SECRET")
	}
}
