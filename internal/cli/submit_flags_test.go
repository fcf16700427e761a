package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

func TestFlagsForTimeAndPlace(t *testing.T) {
	specOf := func(line string) (*heddlev1.ApplicationSpec, error) {
		cmd := &cobra.Command{}
		cmd.Flags().String("file", "", "")
		flags := addSpecFlags(cmd, "file")
		require.NoError(t, cmd.ParseFlags(strings.Fields(line)))
		return flags.spec()
	}
	spec, err := specOf("--resources gpu=1 --time-limit 2h --checkpoint 30m --gang --within rack")
	require.NoError(t, err)
	require.JSONEq(t, `{"count": 1, "resources": {"gpu": "1"}, "fake": {}, "timeLimit": "7200s", "checkpoint": "1800s", "gang": true, "within": "rack"}`,
		protojson.Format(spec.GetRequests()[0]))
	_, err = specOf("--resources gpu=1 --within rack")
	require.ErrorContains(t, err, "add --gang")
}
