package process

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"slices"
	"strconv"
	"syscall"

	"github.com/heddle-sched/heddle/agent/runtime"
)

// ErrTrustsNobody means that Options.Trust is needed.
var ErrTrustsNobody = errors.New("an agent that is not root runs all programs as its own account, so it must be told whose to run")

// account is what a program runs as.
type account struct {
	name, home string
	// credential is nil for the agent's own.
	credential *syscall.Credential
}

func isRoot() bool { return os.Geteuid() == 0 }

// CheckTrust returns the error that New would for Options.Trust.
func CheckTrust(trust []string) error {
	if len(trust) == 0 && !isRoot() {
		return ErrTrustsNobody
	}
	for _, name := range trust {
		if name == "" || name == runtime.AnyUser {
			return fmt.Errorf("%q is not a user: name each one to trust", name)
		}
		if _, err := accountOf(name, trust); err != nil {
			return err
		}
	}
	return nil
}

// accountOf returns the account for a user's programs. The scheduler has chosen the node for that user, but the agent has the last word.
func accountOf(name string, trust []string) (*account, error) {
	if len(trust) > 0 && !slices.Contains(trust, name) {
		return nil, fmt.Errorf("this agent does not trust %q", name)
	}
	if !isRoot() {
		own, err := user.Current()
		if err != nil {
			return nil, err
		}
		return &account{name: own.Username, home: own.HomeDir}, nil
	}
	found, err := user.Lookup(name)
	if err != nil {
		return nil, fmt.Errorf("this machine has no account for %q: %w", name, err)
	}
	credential, err := credentialOf(found)
	if err != nil {
		return nil, fmt.Errorf("the account %q: %w", name, err)
	}
	return &account{found.Username, found.HomeDir, credential}, nil
}

func credentialOf(account *user.User) (*syscall.Credential, error) {
	groups, err := account.GroupIds()
	if err != nil {
		return nil, err
	}
	var ids []uint32
	for _, text := range append([]string{account.Uid, account.Gid}, groups...) {
		id, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return nil, err
		}
		ids = append(ids, uint32(id))
	}
	if ids[0] == 0 || ids[1] == 0 {
		return nil, errors.New("no program runs as root, or in root's group")
	}
	return &syscall.Credential{Uid: ids[0], Gid: ids[1], Groups: slices.DeleteFunc(ids[2:], func(id uint32) bool { return id == 0 })}, nil
}
