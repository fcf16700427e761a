package cli

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heddle-sched/heddle/internal/credentials"
	"github.com/heddle-sched/heddle/internal/report"
)

func newCredentialsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "credentials",
		Short: "Make certificates and tokens, and say who is admitted",
		Example: `  heddle credentials init secrets --user alice
  heddle serve --credentials secrets/scheduler
  heddle apps --credentials secrets/alice.json`,
		Args: cobra.NoArgs,
		RunE: showHelp,
	}
	cmd.AddCommand(newCredentialsInitCommand(), newCredentialsAddCommand(), newCredentialsRemoveCommand(), newCredentialsListCommand())
	return cmd
}

func newCredentialsInitCommand() *cobra.Command {
	var hosts, users []string
	cmd := &cobra.Command{
		Use:     "init DIR",
		Short:   "Make a working set for schedulers, an operator, agents and users",
		Example: `  heddle credentials init secrets --host heddle.example.com --user alice,bob`,
		Args:    takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := args[0]
			if err := credentials.Init(dir, hosts, users...); err != nil {
				return badInput(err)
			}
			rows := [][]string{
				{"schedulers", "heddle serve --credentials " + filepath.Join(dir, credentials.SchedulerDir)},
				{"agents", "heddle agent --credentials " + credentials.ClientPath(dir, "agent")},
			}
			for _, name := range append([]string{"operator"}, users...) {
				rows = append(rows, []string{name, "export " + credentials.Env + "=" + credentials.ClientPath(dir, name)})
			}
			report.Table(cmd.OutOrStdout(), []string{"FOR", "USE"}, rows)
			return nil
		},
	}
	cmd.Flags().StringSliceVar(&hosts, "host", nil, "a `name` or address at which browsers reach the schedulers, besides loopback")
	cmd.Flags().StringSliceVar(&users, "user", nil, "also make a token for the user with this `name`")
	return cmd
}

func newCredentialsAddCommand() *cobra.Command {
	var groups []string
	var certificate bool
	cmd := &cobra.Command{
		Use:   "add DIR NAME",
		Short: "Admit a user, an operator or an agent",
		Example: `  heddle credentials add secrets carol --group ml
  heddle credentials add secrets rack-7 --role agent --certificate`,
		Args: takes(2, 2),
	}
	role := addChoiceFlag(cmd, "role", "", "user", "what it may do", "user", "operator", "agent")
	cmd.Flags().StringSliceVar(&groups, "group", nil, "the `name` of a group that it is in")
	cmd.Flags().BoolVar(&certificate, "certificate", false, "give it a client certificate instead of a token")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		proof := credentials.Token
		if certificate {
			proof = credentials.Certificate
		}
		path, err := credentials.Add(args[0], credentials.Identity{Name: args[1], Role: credentials.Role(role.value), Groups: groups}, proof)
		if err != nil {
			return badInput(err)
		}
		fmt.Fprintln(cmd.OutOrStdout(), path)
		return nil
	}
	return cmd
}

func newCredentialsRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "remove DIR NAME",
		Short:   "Revoke a token or a certificate",
		Example: `  heddle credentials remove secrets carol`,
		Args:    takes(2, 2),
		RunE:    func(_ *cobra.Command, args []string) error { return badInput(credentials.Remove(args[0], args[1])) },
	}
}

func newCredentialsListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list DIR",
		Short:   "Show who is admitted",
		Example: `  heddle credentials list secrets`,
		Args:    takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			identities, err := credentials.List(args[0])
			if err != nil {
				return badInput(err)
			}
			var rows [][]string
			for _, id := range identities {
				proof := "certificate"
				if id.TokenSHA256 != "" {
					proof = "token"
				}
				rows = append(rows, []string{id.Name, string(id.Role), strings.Join(id.Groups, ","), proof})
			}
			report.Table(cmd.OutOrStdout(), []string{"NAME", "ROLE", "GROUPS", "PROOF"}, rows)
			return nil
		},
	}
}
