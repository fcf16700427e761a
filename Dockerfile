ARG GO_IMAGE=golang:1.26

FROM ${GO_IMAGE} AS build
ENV CGO_ENABLED=0 GOTOOLCHAIN=auto
WORKDIR /src
COPY go.mod go.sum ./
RUN ["go", "mod", "download"]
COPY . .
RUN ["go", "build", "-trimpath", "-ldflags=-s -w", "-o", "/out/heddle", "."]
# This makes an empty directory for the journal and for backups: a new volume takes its owner from it.
WORKDIR /out/data

FROM scratch
COPY --from=build /out/heddle /heddle
COPY --from=build --chown=65532:65532 /out/data /data
COPY --from=build --chown=65532:65532 /out/data /backups
USER 65532:65532
WORKDIR /data
EXPOSE 7070 7071
ENTRYPOINT ["/heddle"]
CMD ["help"]
