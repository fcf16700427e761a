package scheduler_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler"
)

func TestTheManualCoversEveryRPCAndItsCallsWork(t *testing.T) {
	page, err := os.ReadFile("../../docs/api.md")
	require.NoError(t, err)
	methods := heddlev1.File_heddle_v1_scheduler_proto.Services().Get(0).Methods()
	for i := range methods.Len() {
		require.Contains(t, string(page), "`"+methods.Get(i).Name()+"`")
	}

	c := start(t, scheduler.Options{})
	calls := regexp.MustCompile(`(?m)^grpcurl -plaintext -d '(.*)' \S+ (\S+/(\w+))$`).FindAllSubmatch(page, -1)
	require.NotEmpty(t, calls)
	for _, call := range calls {
		method := methods.ByName(protoreflect.Name(call[3]))
		request := dynamicpb.NewMessage(method.Input())
		require.NoError(t, protojson.Unmarshal(call[1], request))
		require.NoError(t, c.conn.Invoke(c.ctx, "/"+string(call[2]), request, dynamicpb.NewMessage(method.Output())), "%s", call[0])
	}
}
