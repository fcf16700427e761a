package ghz_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"text/template"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/heddle-sched/heddle/internal/testkit/clustertest"
	"github.com/heddle-sched/heddle/internal/workload"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

func TestASchedulerAcceptsEveryConfiguration(t *testing.T) {
	conn, err := grpc.NewClient(clustertest.Start(t).Addr(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, conn.Close()) })
	apps, err := workload.Load("apps.yaml")
	require.NoError(t, err)
	var submissions errgroup.Group
	for _, app := range apps {
		submissions.Go(func() error {
			_, err := heddlev1.NewSchedulerServiceClient(conn).SubmitApplication(t.Context(), &heddlev1.SubmitApplicationRequest{Application: app.Spec()})
			return err
		})
	}
	require.NoError(t, submissions.Wait())

	// What ghz gives the templates, for its first and last workers.
	calls := []map[string]string{
		{"WorkerID": "g0c0", "UUID": "0ba7b810-9dad-41d1-80b4-00c04fd430c8"},
		{"WorkerID": "g49c0", "UUID": "fba7b810-9dad-41d1-80b4-00c04fd430c8"},
	}
	files, err := filepath.Glob("*.json")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(file, func(t *testing.T) {
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			var config struct {
				Call string
				Data json.RawMessage
			}
			require.NoError(t, json.Unmarshal(text, &config))
			found, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(strings.Replace(config.Call, "/", ".", 1)))
			require.NoError(t, err)
			method := found.(protoreflect.MethodDescriptor)

			data, err := template.New(file).Option("missingkey=error").Parse(string(config.Data))
			require.NoError(t, err)
			for _, call := range calls {
				var rendered bytes.Buffer
				require.NoError(t, data.Execute(&rendered, call))
				request := dynamicpb.NewMessage(method.Input())
				require.NoError(t, protojson.Unmarshal(rendered.Bytes(), request))
				require.NoError(t, conn.Invoke(t.Context(), "/"+config.Call, request, dynamicpb.NewMessage(method.Output())))
			}
		})
	}
}
