#!/usr/bin/env bash
# The real Dockerfile and Compose file, from a copy of the checkout. Needs root, for iptables in a container.
set -euo pipefail

tools=$PWD/target/compose-tools
[ -x "$tools/bin/docker-compose" ] || micromamba create --quiet --yes --prefix "$tools" -c conda-forge docker-compose
command -v iptables >/dev/null || apt-get install --quiet --yes iptables

work=$(mktemp -d)
export COMPOSE_PROJECT_NAME=peakflock-check-$$ COMPOSE_PROGRESS=quiet
export BUILD_IMAGE=$COMPOSE_PROJECT_NAME-build RUNTIME_IMAGE=$COMPOSE_PROJECT_NAME-runtime
export PEAKFLOCK_IMAGE=$COMPOSE_PROJECT_NAME
network=${COMPOSE_PROJECT_NAME}_default
VIEW_PORT=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
export VIEW_PORT

compose() { "$tools/bin/docker-compose" --project-directory "$work" "$@"; }
containers() { compose --profile learning ps --all --quiet "$@"; }
inspect() { docker inspect --format "$2" "$1"; }
address() { inspect "$1" '{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}'; }
# The image's own program with no network. Another build may round differently.
alone() { docker run --rm --network none --volume "$work/peakflock-out:/data" "$PEAKFLOCK_IMAGE" "$@" 2>/dev/null; }
has_logged() { grep -q "$2" <(docker logs "$1" 2>&1); }
step() { echo "[$SECONDS s] $*"; }

fail() {
    compose --profile learning logs --tail 15 >&2
    echo "failed: $*" >&2
    exit 1
}

await() {
    local limit=$((SECONDS + 150))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < limit)) || fail "gave up waiting for: $*"
        sleep 0.1
    done
}

# Tests a Python expression about a summary, `s`.
summary_has() {
    python3 -c "import json, sys; s = json.load(open(sys.argv[1])); sys.exit(not ($2))" "$1/summary.json" ||
        fail "$2 in $(cat "$1/summary.json")"
}

all_succeed() {
    local statuses
    statuses=$(containers "$@" | xargs timeout 150 docker wait | sort -u) || fail "$* did not end"
    [ "$statuses" = 0 ] || fail "$* ended with status $statuses"
}

clean_up() {
    docker rm --force "$COMPOSE_PROJECT_NAME-squatter" >/dev/null 2>&1
    compose --profile learning down --volumes --timeout 1
    docker rmi "$PEAKFLOCK_IMAGE" "$BUILD_IMAGE" "$RUNTIME_IMAGE" >/dev/null 2>&1
    docker image prune --force --filter "label=check=$COMPOSE_PROJECT_NAME" >/dev/null
    rm -rf "$work"
}
trap 'set +e; clean_up' EXIT

step "Making stand-ins for the base images"
.ci/stand-in-images.sh "$BUILD_IMAGE" "$RUNTIME_IMAGE" "check=$COMPOSE_PROJECT_NAME"
git ls-files -z | xargs -0 cp --parents --target-directory "$work"
cd "$work"

step "Building, and running 30 agents with nothing else set"
DOCKER_BUILDKIT=0 compose up --detach --scale agent=30
server=$(containers field-server)
(($(inspect "$PEAKFLOCK_IMAGE" '{{.Size}}') < 30000000)) || fail "the image is over 30 MB"
[ "$(docker exec "$server" id -u)" != 0 ] || fail "the field-server runs as root"
[ "$(docker port "$server")" = "8080/tcp -> 127.0.0.1:$VIEW_PORT" ] || fail "ports: $(docker port "$server")"
await curl --fail --noproxy '*' "http://127.0.0.1:$VIEW_PORT/"
docker run --rm --network "$network" "$PEAKFLOCK_IMAGE" agent --server field-server:7400 >keyless.log 2>&1 || true
grep -q "needs a shared key" keyless.log || fail "an agent with no key said: $(cat keyless.log)"
all_succeed field-server agent
first="peakflock-out/run-001"
summary_has "$first" 's["agents"] == 30 and not s["transport"]["left_out"]'
[ "$(stat -c '%a %g' "$first"/report.html)" = "664 $(id -g)" ] || fail "the user's group cannot change the results"
sha256sum "$first"/* >first.sums

step "A second run, in lockstep, with 30% of datagrams lost each way"
export SWARM_ARGS="--deadline 120 --set ticks=400"
compose rm --force agent >/dev/null
compose up --detach field-server
server=$(containers field-server)
for direction in INPUT OUTPUT; do
    nsenter --net --target "$(inspect "$server" '{{.State.Pid}}')" \
        iptables -A $direction -p udp ! -d 127.0.0.0/8 -m statistic --mode random --probability 0.3 -j DROP
done
compose up --detach --no-deps agent
second="peakflock-out/run-002"
await grep -q '"mark"' $second/checkpoint.json

step "Cutting an agent off, and reconnecting it at a new address"
agent=$(containers agent | sed -n 1p)
before=$(address "$agent")
docker network disconnect "$network" "$agent"
docker run --detach --name "$COMPOSE_PROJECT_NAME-squatter" --network "$network" "$RUNTIME_IMAGE" sleep 300 >/dev/null
await has_logged "$agent" "lost touch"
docker network connect "$network" "$agent"
[ "$(address "$agent")" != "$before" ] || fail "the agent kept its address"
docker rm --force "$COMPOSE_PROJECT_NAME-squatter" >/dev/null
await has_logged "$agent" "joined as agent [0-9]* again"

step "Killing and restarting the field-server"
docker kill "$server" >/dev/null
docker start "$server" >/dev/null
all_succeed field-server agent
digest=$(alone run --in-process --set ticks=400 --json --out simulated | grep -o '"digest":"[^"]*"')
summary_has "$second" "s['digest'] == {$digest}['digest'] and s['transport']['resent'] > 100 and s['transport']['resumed_at']"
sha256sum --check --quiet first.sums || fail "the second run changed the first one's results"

step "Learning, with a worker killed in the middle"
export LEARN_ARGS="--set award.builtin=rastrigin --set search.evaluations=10000"
compose --profile learning up --detach coordinator worker
learnt="peakflock-out/learn-001"
worker=$(containers worker | sed -n 1p)
await test -e $learnt/checkpoint.json
docker kill "$worker" >/dev/null
[ ! -e "$learnt"/summary.json ] || fail "learning ended before the worker was killed"
all_succeed coordinator
read -ra flags <<<"$LEARN_ARGS"
alone learn "${flags[@]}" --out unbroken >/dev/null
cmp "$learnt"/samples.csv peakflock-out/unbroken/samples.csv || fail "losing a worker changed the samples"

step "Stopping every service in the middle of its job"
export SWARM_ARGS="--real-time 1" LEARN_ARGS="$LEARN_ARGS --set search.evaluations=1000000"
compose --profile learning up --detach --scale agent=2 --scale worker=1
await test -e peakflock-out/learn-002/checkpoint.json
for service in agent worker field-server coordinator; do
    # Docker kills what has not ended by then, which gives status 137.
    compose --profile learning stop --timeout 2 $service
    statuses=$(containers $service | xargs docker wait | sort -u)
    [ "$statuses" = 1 ] || fail "$service stopped with status $statuses"
done
step "Done"
