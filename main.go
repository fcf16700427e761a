// Heddle shares a cluster among tenants. Run "heddle help" for its commands.
package main

import (
	"context"
	"os"

	"github.com/heddle-sched/heddle/internal/cli"
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}
