package cli

import (
	"fmt"
	"io"

	"github.com/heddle-sched/heddle/internal/terminal"
	"github.com/heddle-sched/heddle/services/scheduler/config/yarn"
)

var fateHeadings = map[yarn.Fate]string{
	yarn.RefusedByYARN:  "YARN would refuse these:",
	yarn.NoEffectInYARN: "No effect, in YARN either:",
	yarn.NoEffectHere:   "No effect here:",
	yarn.Approximated:   "Applied, with a difference:",
	yarn.Assumed:        "Assumed:",
}

// printNotes lists every note under its fate, giving each reason once.
func printNotes(w io.Writer, notes []yarn.Note) {
	type group struct {
		fate   yarn.Fate
		reason string
	}
	var order []group
	members := map[group][]yarn.Note{}
	for _, note := range notes {
		g := group{note.Fate, note.Reason}
		if members[g] == nil {
			order = append(order, g)
		}
		members[g] = append(members[g], note)
	}
	for i, g := range order {
		if i == 0 || g.fate != order[i-1].fate {
			fmt.Fprintf(w, "\n%s\n", fateHeadings[g.fate])
		}
		for _, note := range members[g] {
			terminal.Say(w, "  %s: %s", fmt.Sprint(note.Position), note.Setting)
		}
		terminal.Say(w, "      %s", g.reason)
	}
}
