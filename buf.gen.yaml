# Run by `go generate ./proto/...`. The plugins are pinned in tools/plugins.
version: v2
plugins:
  - local: [go, tool, -modfile=tools/plugins/go.mod, protoc-gen-go]
    out: proto
    opt: paths=source_relative
  - local: [go, tool, -modfile=tools/plugins/go.mod, protoc-gen-go-grpc]
    out: proto
    opt: paths=source_relative
  # The gateway is generated outside proto/, so that the SDK and the agent do not import it.
  - local: [go, tool, -modfile=tools/plugins/go.mod, protoc-gen-grpc-gateway]
    out: services/scheduler/http/rest/internal
    opt:
      - paths=source_relative
      - standalone=true
      - grpc_api_configuration=services/scheduler/http/rest/routes.yaml
  - local: [go, tool, -modfile=tools/plugins/go.mod, protoc-gen-openapiv2]
    out: services/scheduler/http/rest
    strategy: all
    opt:
      - allow_merge=true
      - merge_file_name=openapi
      - disable_service_tags=true
      - simple_operation_ids=true
      - grpc_api_configuration=services/scheduler/http/rest/routes.yaml
      - openapi_configuration=services/scheduler/http/rest/openapi.yaml
