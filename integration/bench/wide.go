package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/heddle-sched/heddle/integration/bench/internal/trial"
	"github.com/heddle-sched/heddle/integration/bench/internal/wide"
	"github.com/heddle-sched/heddle/internal/report"
)

func wideCommand(flags *flag.FlagSet) func(context.Context, *workshop) error {
	var names []string
	for _, probe := range wide.Probes {
		names = append(names, probe.Name)
	}
	chosen := addListFlag(flags, "probes", names...)
	return func(ctx context.Context, shop *workshop) (err error) {
		lab := wide.Lab{Setup: shop.Setup, Over: 1, Window: 3 * time.Second}
		if shop.smoke {
			lab.Over, lab.Window = smokeOver, 50*time.Millisecond
		}
		if lab.Tenants, err = (trial.Size{File: tenants.size.File, Over: lab.Over}).Load(trial.Root); err != nil {
			return err
		}
		fmt.Println(machine())
		for _, probe := range wide.Probes {
			if !slices.Contains(*chosen, probe.Name) {
				continue
			}
			ctx, cancel := context.WithTimeout(ctx, timeout)
			table, err := probe.Run(lab, ctx)
			cancel()
			if err != nil {
				return fmt.Errorf("%s: %w", probe.Name, err)
			}
			fmt.Println()
			report.Table(os.Stdout, table[0], table[1:])
		}
		return nil
	}
}
