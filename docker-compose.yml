# docker compose up                    a field-server and nine agents; watch at http://127.0.0.1:8080
# docker compose up --scale agent=30   more agents
# docker compose --profile learning up coordinator worker
#
# Each job writes a new folder under ./peakflock-out. docs/deploy.md has the rest.
# On a host with SELinux, `z` lets the containers share a mounted folder. Elsewhere it does nothing.

x-role: &role
  image: ${PEAKFLOCK_IMAGE:-peakflock:local}
  pull_policy: never
  depends_on:
    setup:
      condition: service_completed_successfully
  environment:
    PEAKFLOCK_KEY_FILE: /key/swarm.key
  volumes:
    - key:/key:ro
    - ./examples:/data/examples:ro,z
  restart: on-failure:3
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-server: &server
  <<: *role
  volumes:
    - key:/key:ro
    - ./examples:/data/examples:ro,z
    - ./peakflock-out:/data/peakflock-out:z

services:
  # Builds the image, makes the key once, and shares the results folder between the image's user and the
  # checkout's group. It alone runs as root, with no network, and ends at once.
  setup:
    image: ${PEAKFLOCK_IMAGE:-peakflock:local}
    build:
      context: .
      dockerfile: deploy/Dockerfile
      args: [BUILD_IMAGE, RUNTIME_IMAGE]
    user: "0"
    network_mode: none
    volumes:
      - key:/key
      - ./examples:/data/examples:ro,z
      - ./peakflock-out:/data/peakflock-out:z
    entrypoint: [/bin/sh, -ec]
    command:
      - |
        peakflock key /key/swarm.key
        chown 65532 /key/swarm.key
        chown "65532:$$(stat -c %g examples)" peakflock-out
        chmod 2775 peakflock-out

  field-server:
    <<: *server
    command: field-server --listen 0.0.0.0:7400 --view 0.0.0.0:8080 --resume ${SWARM_ARGS:---real-time 10}
    ports:
      - 127.0.0.1:${VIEW_PORT:-8080}:8080

  agent:
    <<: *role
    command: agent --server field-server:7400
    deploy:
      replicas: 9

  coordinator:
    <<: *server
    profiles: [learning]
    command: coordinator ${PROBLEM:-} --listen 0.0.0.0:7500 ${LEARN_ARGS:-}

  worker:
    <<: *role
    profiles: [learning]
    command: worker ${PROBLEM:-} --coordinator coordinator:7500
    deploy:
      replicas: 3

volumes:
  key:
