package credentials

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
)

// Role decides which calls an identity may make.
type Role string

// The roles.
const (
	RoleUser     Role = "user"
	RoleOperator Role = "operator"
	RoleAgent    Role = "agent"
)

// Identity is an entry in a scheduler's list of those it admits. It holds no
// secret. With neither digest, it is proved by any certificate from the
// scheduler's authority that has Name as its common name.
type Identity struct {
	Name   string   `json:"name"`
	Role   Role     `json:"role"`
	Groups []string `json:"groups,omitempty"`
	// TokenSHA256 is the Digest of its token.
	TokenSHA256 string `json:"tokenSHA256,omitempty"`
	// CertificateSHA256 is the Digest of its certificate, in DER, so that one
	// issued earlier to the same name stays revoked.
	CertificateSHA256 string `json:"certificateSHA256,omitempty"`
}

// Digest returns a SHA-256 in hexadecimal. Tokens are 130 random bits, so a
// slow hash would add nothing.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

var (
	// A name is also the name of a file.
	validName   = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.@-]{0,62}$`)
	validDigest = regexp.MustCompile(`^([0-9a-f]{64})?$`)
)

func (id Identity) validate() error {
	for _, name := range append([]string{id.Name}, id.Groups...) {
		if !validName.MatchString(name) {
			return fmt.Errorf("%q is not a name: use up to 63 letters, digits and _ . @ -, starting with a letter or digit", name)
		}
	}
	if id.Role != RoleUser && id.Role != RoleOperator && id.Role != RoleAgent {
		return fmt.Errorf("%q is not a role: use user, operator or agent", id.Role)
	}
	if !validDigest.MatchString(id.TokenSHA256) || !validDigest.MatchString(id.CertificateSHA256) {
		return errors.New("a SHA-256 is 64 lower-case hexadecimal digits")
	}
	return nil
}

type identityList struct {
	Format     int        `json:"format"`
	Identities []Identity `json:"identities"`
}

const listFormat = 1

// ReadIdentities reads and validates a scheduler's list.
func ReadIdentities(path string) ([]Identity, error) {
	var list identityList
	if err := readJSON(path, &list); err != nil {
		return nil, err
	}
	if list.Format != listFormat {
		return nil, fmt.Errorf("%s has format %d, and this release reads format %d", path, list.Format, listFormat)
	}
	names, tokens := map[string]bool{}, map[string]bool{}
	for i, id := range list.Identities {
		if err := id.validate(); err != nil {
			return nil, fmt.Errorf("%s: identity %d: %w", path, i+1, err)
		}
		if names[id.Name] || tokens[id.TokenSHA256] {
			return nil, fmt.Errorf("%s: identity %d: %q has the name or the token of an earlier one", path, i+1, id.Name)
		}
		names[id.Name], tokens[id.TokenSHA256] = true, id.TokenSHA256 != ""
	}
	return list.Identities, nil
}
