// Profiled is heddle with a CPU profile of its whole life. The benchmarks build it for -profile.
package main

import (
	"context"
	"log"
	"os"

	"github.com/heddle-sched/heddle/integration/bench/internal/trial"
	"github.com/heddle-sched/heddle/internal/cli"
)

func main() {
	status := 0
	err := trial.Profiled(os.Args[1], func() error {
		status = cli.Run(context.Background(), os.Args[1:], os.Stdout, os.Stderr)
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(status)
}
