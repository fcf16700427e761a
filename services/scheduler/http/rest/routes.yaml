# The HTTP route of each RPC. `go generate ./proto/...` makes the gateway and the OpenAPI file from it.
type: google.api.Service
config_version: 3
http:
  rules:
    - selector: heddle.v1.SchedulerService.SubmitApplication
      post: /v1/applications
      body: "*"
    - selector: heddle.v1.SchedulerService.ListApplications
      get: /v1/applications
    - selector: heddle.v1.SchedulerService.GetApplication
      get: /v1/applications/{name}
    - selector: heddle.v1.SchedulerService.Explain
      get: /v1/applications/{name}/explain
    - selector: heddle.v1.SchedulerService.WatchApplication
      get: /v1/applications/{name}/watch
    - selector: heddle.v1.SchedulerService.ListLogs
      get: /v1/applications/{name}/logs
    - selector: heddle.v1.SchedulerService.ReadLog
      get: /v1/applications/{name}/logs/{container}
    - selector: heddle.v1.SchedulerService.Allocate
      post: /v1/applications/{name}/allocate
      body: "*"
    - selector: heddle.v1.SchedulerService.UpdateApplication
      post: /v1/applications/{name}/update
      body: "*"
    - selector: heddle.v1.SchedulerService.FinishApplication
      post: /v1/applications/{name}/finish
      body: "*"
    - selector: heddle.v1.SchedulerService.KillApplication
      post: /v1/applications/{name}/kill
      body: "*"
    - selector: heddle.v1.SchedulerService.ListContainers
      get: /v1/containers
    - selector: heddle.v1.SchedulerService.GetContainer
      get: /v1/containers/{id}
    - selector: heddle.v1.SchedulerService.Preempt
      post: /v1/preempt
      body: "*"
    - selector: heddle.v1.SchedulerService.GetCluster
      get: /v1/cluster
    - selector: heddle.v1.SchedulerService.ListQueues
      get: /v1/queues
    - selector: heddle.v1.SchedulerService.GetQueue
      get: /v1/queues/{path}
    - selector: heddle.v1.SchedulerService.ListUsage
      get: /v1/usage
    - selector: heddle.v1.SchedulerService.ListNodes
      get: /v1/nodes
    - selector: heddle.v1.SchedulerService.GetNode
      get: /v1/nodes/{name}
    - selector: heddle.v1.SchedulerService.DrainNode
      post: /v1/nodes/{name}/drain
      body: "*"
    - selector: heddle.v1.SchedulerService.UndrainNode
      post: /v1/nodes/{name}/undrain
      body: "*"
    - selector: heddle.v1.SchedulerService.ListEvents
      get: /v1/events
    - selector: heddle.v1.SchedulerService.WatchEvents
      get: /v1/events/watch
    - selector: heddle.v1.SchedulerService.GetConfig
      get: /v1/config
    - selector: heddle.v1.SchedulerService.ApplyConfig
      post: /v1/config
      body: "*"
