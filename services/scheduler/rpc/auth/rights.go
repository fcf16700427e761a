package auth

import (
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/reflection/grpc_reflection_v1alpha"

	"github.com/heddle-sched/heddle/internal/credentials"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// right is the set of callers that may do something. The zero right is nobody's.
type right uint8

const (
	strangers right = 1 << iota
	users
	operators
	agents

	people     = users | operators
	identified = people | agents
	anyone     = identified | strangers
)

func (r right) admits(role Role) bool {
	switch role {
	case credentials.RoleUser:
		return r&users != 0
	case credentials.RoleOperator:
		return r&operators != 0
	case credentials.RoleAgent:
		return r&agents != 0
	}
	return r&strangers != 0
}

// methodRights says who may call each RPC. One that is not here is refused to all.
var methodRights = map[string]right{
	// The queue's submit ACL applies as well.
	heddlev1.SchedulerService_SubmitApplication_FullMethodName: people,

	// A user must also own the application, or be in its queue's admin ACL.
	heddlev1.SchedulerService_Allocate_FullMethodName:          people,
	heddlev1.SchedulerService_UpdateApplication_FullMethodName: people,
	heddlev1.SchedulerService_FinishApplication_FullMethodName: people,
	heddlev1.SchedulerService_KillApplication_FullMethodName:   people,
	heddlev1.SchedulerService_WatchApplication_FullMethodName:  people,

	// A user must also be the application's.
	heddlev1.SchedulerService_ListLogs_FullMethodName: people,
	heddlev1.SchedulerService_ReadLog_FullMethodName:  people,

	heddlev1.SchedulerService_GetApplication_FullMethodName:   people,
	heddlev1.SchedulerService_ListApplications_FullMethodName: people,
	heddlev1.SchedulerService_Explain_FullMethodName:          people,
	heddlev1.SchedulerService_GetContainer_FullMethodName:     people,
	heddlev1.SchedulerService_ListContainers_FullMethodName:   people,
	heddlev1.SchedulerService_GetCluster_FullMethodName:       people,
	heddlev1.SchedulerService_GetQueue_FullMethodName:         people,
	heddlev1.SchedulerService_ListQueues_FullMethodName:       people,
	heddlev1.SchedulerService_ListUsage_FullMethodName:        people,
	heddlev1.SchedulerService_GetNode_FullMethodName:          people,
	heddlev1.SchedulerService_ListNodes_FullMethodName:        people,
	heddlev1.SchedulerService_ListEvents_FullMethodName:       people,
	heddlev1.SchedulerService_WatchEvents_FullMethodName:      people,
	heddlev1.SchedulerService_GetConfig_FullMethodName:        people,

	heddlev1.SchedulerService_Preempt_FullMethodName:     operators,
	heddlev1.SchedulerService_DrainNode_FullMethodName:   operators,
	heddlev1.SchedulerService_UndrainNode_FullMethodName: operators,
	heddlev1.SchedulerService_ApplyConfig_FullMethodName: operators,

	heddlev1.AgentService_Connect_FullMethodName: agents,

	grpc_health_v1.Health_Check_FullMethodName: anyone,
	grpc_health_v1.Health_List_FullMethodName:  anyone,
	grpc_health_v1.Health_Watch_FullMethodName: anyone,

	grpc_reflection_v1.ServerReflection_ServerReflectionInfo_FullMethodName:      identified,
	grpc_reflection_v1alpha.ServerReflection_ServerReflectionInfo_FullMethodName: identified,
}

// pathRight says who may reach an HTTP path. Permit then judges each RPC behind it.
func pathRight(path string) right {
	if path == "/healthz" || path == "/readyz" {
		return anyone
	}
	return people
}
