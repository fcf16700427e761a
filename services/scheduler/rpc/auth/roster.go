package auth

import (
	"crypto/x509"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/heddle-sched/heddle/internal/credentials"
)

// rereadEvery bounds how long a change to the list of identities goes unnoticed.
const rereadEvery = time.Second

// proof is what a caller presents. It has no secret in it.
type proof struct {
	tokenDigest                   string
	commonName, certificateDigest string
}

func newProof(token string, verifiedChains [][]*x509.Certificate) proof {
	switch {
	case token != "":
		return proof{tokenDigest: credentials.Digest([]byte(token))}
	case len(verifiedChains) > 0:
		leaf := verifiedChains[0][0]
		return proof{commonName: leaf.Subject.CommonName, certificateDigest: credentials.Digest(leaf.Raw)}
	}
	return proof{}
}

// roster follows the list of identities on disk.
type roster struct {
	path string
	log  *slog.Logger
	// Looking up a token's digest, not the token, leaks nothing through timing.
	known  atomic.Pointer[map[proof]Identity]
	readAt atomic.Pointer[time.Time]
	broken atomic.Bool
}

func newRoster(path string, log *slog.Logger) (*roster, error) {
	r := &roster{path: path, log: log}
	r.readAt.Store(new(time.Now()))
	return r, r.read()
}

func (r *roster) read() error {
	identities, err := credentials.ReadIdentities(r.path)
	if err != nil {
		return err
	}
	known := make(map[proof]Identity, len(identities))
	for _, entry := range identities {
		id := Identity{User: entry.Name, Groups: entry.Groups, Role: entry.Role, Verified: true}
		if entry.TokenSHA256 != "" {
			known[proof{tokenDigest: entry.TokenSHA256}] = id
		}
		if entry.TokenSHA256 == "" || entry.CertificateSHA256 != "" {
			known[proof{commonName: entry.Name, certificateDigest: entry.CertificateSHA256}] = id
		}
	}
	r.known.Store(&known)
	return nil
}

func (r *roster) identify(p proof) (Identity, bool) {
	r.refresh()
	known := *r.known.Load()
	if id, ok := known[p]; ok {
		return id, true
	}
	id, ok := known[proof{commonName: p.commonName}]
	return id, ok
}

// refresh has one caller reread the list while the others use the last one. A
// list that cannot be read changes nothing: a slip in an editor must not cost
// the cluster its nodes.
func (r *roster) refresh() {
	last := r.readAt.Load()
	if time.Since(*last) < rereadEvery || !r.readAt.CompareAndSwap(last, new(time.Now())) {
		return
	}
	err := r.read()
	if wasBroken := r.broken.Swap(err != nil); err != nil && !wasBroken {
		r.log.Error("the list of identities cannot be read, so the last one stays in force", "error", err)
	}
}
