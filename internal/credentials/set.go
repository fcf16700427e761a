package credentials

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gofrs/flock"
)

// A set is a directory with the authority's key, a file for each client, and
// SchedulerDir, which is all that a scheduler needs and has the other files here.
const (
	SchedulerDir    = "scheduler"
	CAFile          = "ca.crt"
	CertificateFile = "tls.crt"
	KeyFile         = "tls.key"
	IdentitiesFile  = "identities.json"

	authorityKeyFile = "ca.key"
)

// Proof is how a client shows who it is.
type Proof int

// The kinds of proof.
const (
	Token Proof = iota
	Certificate
)

var validHost = regexp.MustCompile(`^(\*\.)?[A-Za-z0-9_][A-Za-z0-9_.-]*$`)

// Init makes a set in dir, which must be missing or empty, with the identities
// "operator" and "agent" and the given users. Browsers will accept the
// schedulers at hosts and on loopback.
func Init(dir string, hosts []string, users ...string) error {
	identities := []Identity{{Name: "operator", Role: RoleOperator}, {Name: "agent", Role: RoleAgent}}
	for _, user := range users {
		id := Identity{Name: user, Role: RoleUser}
		if err := admissible(id, identities); err != nil {
			return err
		}
		identities = append(identities, id)
	}
	for _, host := range hosts {
		if net.ParseIP(host) == nil && !validHost.MatchString(host) {
			return fmt.Errorf("%q is not a host name or an IP address; leave out any scheme and port", host)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty: add to a set with `heddle credentials add`, or name a new directory", dir)
	}
	if err := writeScheduler(dir, hosts); err != nil {
		return err
	}
	for _, id := range identities {
		if _, err := Add(dir, id, Token); err != nil {
			return err
		}
	}
	return nil
}

func writeScheduler(dir string, hosts []string) error {
	ca, err := issue(authorityTemplate(), nil)
	if err != nil {
		return err
	}
	authority, err := tls.X509KeyPair(ca.certificatePEM, ca.keyPEM)
	if err != nil {
		return err
	}
	server, err := issue(schedulerTemplate(hosts), &authority)
	if err != nil {
		return err
	}
	scheduler := filepath.Join(dir, SchedulerDir)
	if err := os.MkdirAll(scheduler, 0o700); err != nil {
		return err
	}
	return errors.Join(
		writePrivate(filepath.Join(dir, authorityKeyFile), ca.keyPEM),
		writePrivate(filepath.Join(scheduler, CAFile), ca.certificatePEM),
		writePrivate(filepath.Join(scheduler, CertificateFile), server.certificatePEM),
		writePrivate(filepath.Join(scheduler, KeyFile), server.keyPEM),
		writeJSON(listPath(dir), identityList{Format: listFormat}),
	)
}

// Add admits an identity to the set in dir and returns the path of its client's file.
func Add(dir string, id Identity, proof Proof) (string, error) {
	path := ClientPath(dir, id.Name)
	return path, edit(dir, func(identities []Identity) ([]Identity, error) {
		if err := admissible(id, identities); err != nil {
			return nil, err
		}
		caPath := filepath.Join(dir, SchedulerDir, CAFile)
		ca, err := os.ReadFile(caPath)
		if err != nil {
			return nil, err
		}
		client := Client{CA: string(ca), ServerName: serverName}
		switch proof {
		case Token:
			client.Token = "heddle_" + rand.Text()
			id.TokenSHA256 = Digest([]byte(client.Token))
		case Certificate:
			authority, err := tls.LoadX509KeyPair(caPath, filepath.Join(dir, authorityKeyFile))
			if err != nil {
				return nil, err
			}
			leaf, err := issue(leafTemplate(id.Name, x509.ExtKeyUsageClientAuth), &authority)
			if err != nil {
				return nil, err
			}
			client.Certificate, client.Key = string(leaf.certificatePEM), string(leaf.keyPEM)
			id.CertificateSHA256 = Digest(leaf.der)
		}
		return append(identities, id), writeJSON(path, client)
	})
}

// Remove revokes an identity and deletes the set's copy of its file.
func Remove(dir, name string) error {
	return edit(dir, func(identities []Identity) ([]Identity, error) {
		i := slices.IndexFunc(identities, func(id Identity) bool { return id.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("%s has no identity %q", dir, name)
		}
		if err := os.Remove(ClientPath(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		return slices.Delete(identities, i, i+1), nil
	})
}

// List returns the identities of the set in dir.
func List(dir string) ([]Identity, error) {
	identities, err := ReadIdentities(listPath(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a set made by `heddle credentials init`: %w", dir, err)
	}
	return identities, err
}

// ClientPath returns where the set in dir keeps an identity's file.
func ClientPath(dir, name string) string { return filepath.Join(dir, name+".json") }

func listPath(dir string) string { return filepath.Join(dir, SchedulerDir, IdentitiesFile) }

func admissible(id Identity, others []Identity) error {
	// Names that differ only in case would share a file on some systems.
	if slices.ContainsFunc(others, func(other Identity) bool { return strings.EqualFold(other.Name, id.Name) }) {
		return fmt.Errorf("the name %q is taken", id.Name)
	}
	return id.validate()
}

// edit changes the list under a lock, so that an addition made at the same
// moment cannot undo a removal.
func edit(dir string, change func([]Identity) ([]Identity, error)) error {
	if _, err := List(dir); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, ".lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	identities, err := List(dir)
	if err != nil {
		return err
	}
	if identities, err = change(identities); err != nil {
		return err
	}
	return writeJSON(listPath(dir), identityList{listFormat, identities})
}
