package cli

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/internal/terminal"
	"github.com/heddle-sched/heddle/internal/yamlfile"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/config/configfile"
	"github.com/heddle-sched/heddle/services/scheduler/config/lint"
)

func newConfigCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Show a configuration's effective figures, and its traps",
		Long: `Print the queue tree with its effective figures, the settings that are likely
mistakes, and the YARN settings that are not applied as written. FILE is Heddle's
YAML or either of YARN's XML files. Traps fail the command only with --strict.`,
		Example: `  heddle config check queues.yaml --cluster cpu=512,memory=2Ti,gpu=32
  heddle config check capacity-scheduler.xml --yarn-site yarn-site.xml`,
	}
	size := cmd.Flags().String("cluster", "", "the default pool's total `resources`, to get amounts in place of percentages")
	strict := cmd.Flags().Bool("strict", false, "exit with status 1 if there is a trap")
	out := addOutputFlag(cmd)
	return withConfigFile(cmd, func(cmd *cobra.Command, file *configfile.File) (err error) {
		var cluster resource.List
		if *size != "" {
			if cluster, err = resource.ParseList(*size); err != nil {
				return badInputf("--cluster: %w", err)
			}
			if len(cluster) == 0 || len(cluster) > config.MaxResourceKinds {
				return badInputf("--cluster needs from 1 to %d resources that are above zero", config.MaxResourceKinds)
			}
		}
		result := lint.Check(file, cluster)
		if out.isJSON() {
			err = printCheckJSON(cmd.OutOrStdout(), file, result)
		} else {
			printCheck(cmd.OutOrStdout(), file, result)
		}
		if err == nil && *strict && len(result.Findings) > 0 {
			return errReported
		}
		return err
	})
}

func printCheckJSON(w io.Writer, file *configfile.File, result lint.Report) error {
	type note struct {
		File    string `json:"file"`
		Line    int    `json:"line"`
		Setting string `json:"setting"`
		Fate    string `json:"fate"`
		Reason  string `json:"reason"`
	}
	notes := []note{}
	for _, n := range file.Notes {
		notes = append(notes, note{n.File, n.Line, n.Setting, n.Fate.String(), n.Reason})
	}
	return printJSON(w, map[string]any{"queues": result.Queues, "findings": append([]lint.Finding{}, result.Findings...), "notes": notes})
}

func printCheck(w io.Writer, file *configfile.File, result lint.Report) {
	cfg := file.Config
	terminal.Say(w, "%s is a valid %s configuration.", file.Path, cmp.Or(string(file.Scheduler), "Heddle"))
	terminal.Say(w, "Preemption: %s.", describePreemption(cfg.Preemption))
	if len(cfg.CountedResources) > 0 {
		terminal.Say(w, "Counted: %s. Of other resources, only a max that names them has an effect.", strings.Join(cfg.CountedResources, ", "))
	}
	var rows [][]string
	for i, q := range result.Queues {
		rows = append(rows, []string{q.Path, q.Guarantee.String(), q.Max.String(), strconv.FormatFloat(q.Weight, 'g', 6, 64),
			q.UserCap.String(), q.MasterLimit.String(), queueRemarks(q)})
		if i+1 < len(result.Queues) && result.Queues[i+1].Pool == q.Pool {
			continue
		}
		fmt.Fprintln(w)
		if q.Pool != config.DefaultPool {
			terminal.Say(w, "In the pool %s:", q.Pool)
		}
		report.Table(w, []string{"QUEUE", "GUARANTEE", "MAX", "WEIGHT", "USER CAP", "MASTERS", ""}, rows)
		rows = nil
	}
	printFindings(w, result.Findings)
	printNotes(w, file.Notes)
}

func describePreemption(p config.Preemption) string {
	if p.Scope == config.ScopeOff {
		return "off"
	}
	text := fmt.Sprintf("%s, after %s, with %s of grace", p.Scope, yamlfile.FormatDuration(p.Delay), yamlfile.FormatDuration(p.Grace))
	if p.ObserveOnly {
		text += ", observed only"
	}
	return text
}

func queueRemarks(q *lint.Queue) string {
	var remarks []string
	if q.Stopped {
		remarks = append(remarks, "stopped")
	}
	if !q.Preemptible {
		remarks = append(remarks, "not preemptible")
	}
	return strings.Join(remarks, ", ")
}

func printFindings(w io.Writer, findings []lint.Finding) {
	const shownOfEach = 20
	if len(findings) == 0 {
		fmt.Fprintln(w, "\nNo traps found.")
		return
	}
	fmt.Fprintf(w, "\n%s:\n", plural.Of(len(findings), "trap"))
	seen, hidden := map[string]int{}, 0
	for _, f := range findings {
		if seen[f.Trap]++; seen[f.Trap] > shownOfEach {
			hidden++
			continue
		}
		place := yamlfile.Position{File: f.File, Line: f.Line}.String()
		if f.Queue != "" {
			place += ": " + f.Queue
		}
		terminal.Say(w, "  %s: %s [%s]", place, f.Consequence, f.Trap)
		terminal.Say(w, "      fix: %s", f.Fix)
	}
	if hidden > 0 {
		fmt.Fprintf(w, "  and %d more of the same kinds; --output json lists them all\n", hidden)
	}
}
