package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/protobuf/proto"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

func (s *specFlags) addProgramFlags(flags *pflag.FlagSet) {
	s.tasks.Env = map[string]string{}
	flags.Var(parsed{"NAME=value", s.addVariable}, "env", "a variable of the program's, which otherwise gets only your PATH; may be repeated")
	flags.Var(parsed{"path", s.addInput}, "input", "link this into each task's folder, as is whatever the arguments name; may be repeated")
	flags.Var(parsed{"path", func(dir string) (err error) {
		s.tasks.Workdir, err = filepath.Abs(dir)
		return err
	}}, "workdir", "start the program here (default: in a folder of each task's own)")
	flags.Var(parsed{"file", func(file string) (err error) {
		s.tasks.Payload, err = readPayload(file)
		return err
	}}, "payload", "give this file's bytes to the agent's runtime; a process reads them as its input")
}

// readPayload stops just past what any scheduler accepts.
func readPayload(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	payload, err := io.ReadAll(io.LimitReader(file, heddlev1.MaxProgramBytes+1))
	return payload, errors.Join(err, file.Close())
}

// takeProgram accepts the words after "--" as the program, and no other arguments.
func (s *specFlags) takeProgram(cmd *cobra.Command, args []string) error {
	switch dash := cmd.ArgsLenAtDash(); {
	case len(args) > 0 && dash != 0:
		return errors.New("put -- before the program, as in: heddle submit --resources cpu=1 -- python train.py")
	case len(args) == 0 && dash == 0:
		return errors.New("no program follows --")
	case len(args) > 0 && cmd.Flags().Changed("file"):
		return errors.New("with -f, each request names its program in the file, as its command")
	}
	s.tasks.Command = args
	return nil
}

func (s *specFlags) addVariable(text string) error {
	name, value, ok := strings.Cut(text, "=")
	if !ok || name == "" {
		return errors.New("write NAME=value")
	}
	s.tasks.Env[name] = value
	return nil
}

func (s *specFlags) addInput(path string) error {
	path, err := filepath.Abs(path)
	if err == nil && !slices.Contains(s.tasks.Inputs, path) {
		s.tasks.Inputs = append(s.tasks.Inputs, path)
	}
	return err
}

// completeProgram makes a command mean in the task's folder what it means here.
func (s *specFlags) completeProgram() error {
	tasks := &s.tasks
	if len(tasks.Command) == 0 {
		if len(tasks.Payload) == 0 && len(tasks.Env)+len(tasks.Inputs)+len(tasks.Workdir) > 0 {
			return errors.New("--env, --input and --workdir are for a program, which goes after --")
		}
		return nil
	}
	if proto.Size(&s.fake) > 0 {
		return errors.New("--duration, --failure-rate and --yields are for fake tasks; to stop a program in time, use --time-limit")
	}
	if _, given := tasks.Env["PATH"]; !given && os.Getenv("PATH") != "" {
		tasks.Env["PATH"] = os.Getenv("PATH")
	}
	if tasks.Workdir != "" {
		return nil
	}
	for i, arg := range tasks.Command {
		if _, value, ok := strings.Cut(arg, "="); ok && strings.HasPrefix(arg, "-") {
			arg = value
		}
		if i == 0 && !strings.Contains(arg, "/") {
			continue // PATH finds it
		}
		if err := s.linkArgument(arg); err != nil {
			return err
		}
	}
	return nil
}

// linkArgument links the first name of a relative path, if that is something here.
func (s *specFlags) linkArgument(arg string) error {
	first, _, _ := strings.Cut(filepath.Clean(arg), "/")
	if _, err := os.Lstat(arg); err == nil && first == ".." {
		return fmt.Errorf("a task starts in a folder of its own, where %s would not be found: add '--workdir .', or write the whole path", arg)
	}
	_, err := os.Lstat(first)
	taken := slices.ContainsFunc(s.tasks.Inputs, func(input string) bool { return filepath.Base(input) == first })
	if err != nil || taken || first == "." || first == ".." {
		return nil
	}
	return s.addInput(first)
}
