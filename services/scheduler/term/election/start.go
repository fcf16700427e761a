package election

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Start builds the term's core and settles which configuration it runs: file,
// which is nil without --config, or the journal's. The later decision wins. A
// file that has changed since it was last seen is applied; otherwise the journal's
// stays, and with it whatever was applied in between. The loser is logged.
func (t *Term) Start(file *config.Config, options core.Options, now model.Time) (*core.Core, error) {
	options.Epoch = t.State.Epoch
	stored, lastFile := t.State.Durable, t.State.FileConfig
	t.State.Durable = model.Durable{} // Or the rows would be kept for the whole term.

	if stored.Config == nil {
		first := cmp.Or(file, config.Default())
		t.Journal.AppendWithFile(model.Durable{Config: first}, file)
		return core.New(first, options, now), nil
	}
	c, err := core.Restore(stored, options, now)
	if err != nil {
		return nil, fmt.Errorf("restore the journal's state: %w", err)
	}
	switch {
	case file == nil:
		t.log.Info("using the configuration in the journal")
	case same(file, stored.Config):
		t.Journal.AppendWithFile(model.Durable{}, file)
	case same(file, lastFile):
		t.log.Warn("the --config file is not in force: it has not changed since another configuration was applied; " +
			"see that one with `heddle config get`, or go back with `heddle config apply`")
	default:
		if err := c.Configure(file); err != nil {
			return nil, fmt.Errorf("the --config file has changed and cannot be applied: %w; "+
				"start without --config to keep the journal's configuration", err)
		}
		// One commit, or a crash could leave the file marked as seen and not applied.
		t.Journal.AppendWithFile(c.Flush().Durable, file)
		if same(stored.Config, cmp.Or(lastFile, config.Default())) {
			t.log.Info("the --config file has changed, and was applied")
		} else {
			t.log.Warn("the --config file has changed, and replaces a configuration that was applied since",
				"replaced", string(config.Marshal(stored.Config)))
		}
	}
	return c, nil
}

// same ignores comments, layout and stated defaults.
func same(a, b *config.Config) bool {
	return b != nil && bytes.Equal(config.Marshal(a), config.Marshal(b))
}
