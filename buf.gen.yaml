# Run by `go generate ./proto/...`. The plugins are pinned in tools/plugins.
version: v2
plugins:
  - local: [go, tool, -modfile=tools/plugins/go.mod, protoc-gen-go]
    out: proto
    opt: paths=source_relative
  - local: [go, tool, -modfile=tools/plugins/go.mod, protoc-gen-go-grpc]
    out: proto
    opt: paths=source_relative
