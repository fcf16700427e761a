# Adds a second scheduler, and moves the journal to three etcd members:
#
#   docker compose -f docker-compose.yml -f docker-compose.etcd.yml up --build
#   heddle status --scheduler 127.0.0.1:7070,127.0.0.1:7080

x-etcd: &etcd
  image: ${ETCD_IMAGE:-quay.io/coreos/etcd:v3.5.21}
  restart: unless-stopped
  environment:
    ETCD_DATA_DIR: /data
    ETCD_LISTEN_CLIENT_URLS: http://0.0.0.0:2379
    ETCD_LISTEN_PEER_URLS: http://0.0.0.0:2380
    ETCD_INITIAL_CLUSTER: etcd-1=http://etcd-1:2380,etcd-2=http://etcd-2:2380,etcd-3=http://etcd-3:2380
    ETCD_AUTO_COMPACTION_RETENTION: 5m

x-client: &client
  environment:
    HEDDLE_SCHEDULER: scheduler:7070,scheduler-2:7070

services:
  etcd-1:
    <<: *etcd
    command: etcd --name etcd-1 --advertise-client-urls http://etcd-1:2379 --initial-advertise-peer-urls http://etcd-1:2380
    volumes: [etcd-1:/data]
  etcd-2:
    <<: *etcd
    command: etcd --name etcd-2 --advertise-client-urls http://etcd-2:2379 --initial-advertise-peer-urls http://etcd-2:2380
    volumes: [etcd-2:/data]
  etcd-3:
    <<: *etcd
    command: etcd --name etcd-3 --advertise-client-urls http://etcd-3:2379 --initial-advertise-peer-urls http://etcd-3:2380
    volumes: [etcd-3:/data]

  scheduler:
    command: >-
      serve --config /etc/heddle/queues.yaml --listen :7070 --http :7071 --insecure --advertise scheduler:7070
      --etcd http://etcd-1:2379,http://etcd-2:2379,http://etcd-3:2379
    depends_on: [etcd-1, etcd-2, etcd-3]

  scheduler-2:
    image: ${HEDDLE_IMAGE:-heddle:local}
    pull_policy: never
    read_only: true
    cap_drop: [ALL]
    command: >-
      serve --config /etc/heddle/queues.yaml --listen :7070 --http :7071 --insecure --advertise scheduler-2:7070
      --etcd http://etcd-1:2379,http://etcd-2:2379,http://etcd-3:2379
    restart: unless-stopped
    depends_on: [scheduler]
    ports:
      - 127.0.0.1:${HEDDLE_PORT_2:-7080}:7070
      - 127.0.0.1:${HEDDLE_HTTP_PORT_2:-7081}:7071
    volumes:
      - ./examples/cluster:/etc/heddle:ro
    healthcheck:
      test: [CMD, /heddle, health]
      interval: 5s
      timeout: 15s

  cpu-agent: *client
  gpu-agent: *client
  workload: *client

volumes:
  etcd-1:
  etcd-2:
  etcd-3:
