# A scheduler, six simulated nodes and a sample workload:
#
#   docker compose up --build
#   docker compose up --scale cpu-agent=3
#
# The web pages are at http://127.0.0.1:7071. --insecure lets the containers
# reach the scheduler without credentials; the ports are open to this host only.

x-heddle: &heddle
  image: ${HEDDLE_IMAGE:-heddle:local}
  pull_policy: never
  read_only: true
  cap_drop: [ALL]

x-client: &client
  <<: *heddle
  environment:
    HEDDLE_SCHEDULER: scheduler:7070
  depends_on:
    scheduler: {condition: service_healthy}

services:
  scheduler:
    <<: *heddle
    # The other services use the image that is built here.
    build:
      context: .
      args:
        GO_IMAGE: ${GO_IMAGE:-golang:1.26}
    pull_policy: build
    command: serve --config /etc/heddle/queues.yaml --data-dir /data --listen :7070 --http :7071 --insecure
    restart: unless-stopped
    ports:
      - 127.0.0.1:${HEDDLE_PORT:-7070}:7070
      - 127.0.0.1:${HEDDLE_HTTP_PORT:-7071}:7071
    volumes:
      - journal:/data
      - backups:/backups
      - ./examples/cluster:/etc/heddle:ro
    healthcheck:
      test: [CMD, /heddle, health]
      interval: 5s
      timeout: 15s

  cpu-agent:
    <<: *client
    command: agent --nodes 4 --resources cpu=16,memory=64Gi
    restart: unless-stopped

  gpu-agent:
    <<: *client
    command: agent --nodes 2 --resources cpu=16,memory=64Gi,gpu=4
    restart: unless-stopped

  workload:
    <<: *client
    command: submit -f /etc/heddle/workload.yaml
    depends_on: [cpu-agent, gpu-agent]
    volumes:
      - ./examples/cluster:/etc/heddle:ro

volumes:
  journal:
  backups:
