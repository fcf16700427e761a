package api

import (
	"cmp"

	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/wire"
)

// confine keeps a submission's programs to the nodes that will run them.
func confine(spec *model.AppSpec, verified bool) {
	user := cmp.Or(spec.User, core.DefaultUser)
	if spec.Master != nil {
		wire.Confine(spec.Master, user, verified)
	}
	for i := range spec.Requests {
		wire.Confine(&spec.Requests[i], user, verified)
	}
}

// confineAsks does the same for a framework's asks. Their programs run as the application's user, so only that user may name one.
func (a *target) confineAsks(app *model.App, asks []core.Ask) error {
	for i := range asks {
		if wire.Confine(&asks[i].Request, app.Spec.User, a.caller.Verified); asks[i].RunsProgram() {
			if err := a.actAsUser(app, "add a program to it"); err != nil {
				return err
			}
		}
	}
	return nil
}
