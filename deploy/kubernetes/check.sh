#!/usr/bin/env bash
# Applies the manifests to a real API server on loopback. No pod runs: there is no scheduler and no node.
# Needs etcd, kube-apiserver, kubectl, openssl, python3 and peakflock on PATH.
set -euo pipefail

manifests=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap '{ jobs -p | xargs -r kill -9; wait; } 2>/dev/null; rm -rf "$work"' EXIT
cd "$work"

fail() {
    echo "$*" >&2
    exit 1
}

read -r etcd_port peer_port api_port < <(python3 -c '
import socket
held = [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]
print(*(server.getsockname()[1] for server in held))')
store=http://127.0.0.1:$etcd_port
token=$(openssl rand -hex 16)
echo "$token,check,check,system:masters" >tokens.csv
openssl genrsa -out accounts.key 2048 2>/dev/null

etcd --data-dir store --listen-client-urls "$store" --advertise-client-urls "$store" \
    --listen-peer-urls "http://127.0.0.1:$peer_port" >etcd.log 2>&1 &
kube-apiserver --etcd-servers "$store" --bind-address 127.0.0.1 --advertise-address 127.0.0.1 \
    --endpoint-reconciler-type none --secure-port "$api_port" --cert-dir certs --token-auth-file tokens.csv \
    --service-cluster-ip-range 10.0.0.0/24 --service-account-issuer https://localhost \
    --service-account-key-file accounts.key --service-account-signing-key-file accounts.key >api.log 2>&1 &

kube() {
    kubectl --kubeconfig /dev/null --cache-dir cache --server "https://127.0.0.1:$api_port" --token "$token" \
        --certificate-authority certs/apiserver.crt --namespace check --warnings-as-errors "$@"
}

until kube get --raw /readyz >/dev/null 2>&1; do
    ((SECONDS < 120)) || fail "the API server did not start: $(tail -n 20 api.log)"
    sleep 0.5
done
kube create namespace check
kube label namespace check pod-security.kubernetes.io/warn=restricted
peakflock key swarm.key
kube create secret generic peakflock-key --from-file swarm.key

for job in swarm learning; do
    kube apply --validate=strict -k "$manifests/$job"
done
kube patch job agents --patch '{"spec": {"parallelism": 30}}'
for server in field-server coordinator; do
    claim=$(kube patch job $server-results --patch '{"spec": {"suspend": false}}' -o jsonpath='{..claimName}')
    [ "$claim" = $server ] || fail "$server-results reads the claim $claim"
done

# Flags before --help are still parsed, so this catches one that the program does not have.
kube get jobs -o go-template='{{range .items}}{{range (index .spec.template.spec.containers 0).args}} {{.}}{{end}}
{{end}}' | xargs -L 1 sh -c 'peakflock "$@" --help >/dev/null' peakflock

# The check must be able to fail.
for fault in 's/parallelism:/paralelism:/' 's/runAsNonRoot: true/runAsNonRoot: false/'; do
    if kubectl kustomize "$manifests/swarm" | sed "$fault; s/^  name: /  name: faulty-/" |
        kube create --validate=strict --dry-run=server -f - >/dev/null 2>&1; then
        fail "the API server accepted manifests after $fault"
    fi
done
echo "The API server accepts both jobs."
