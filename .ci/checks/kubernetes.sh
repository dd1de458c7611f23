#!/usr/bin/env bash
# The Kubernetes manifests, against a real API server.
set -euo pipefail

tools=$PWD/target/kubernetes-tools
[ -x "$tools/bin/kube-apiserver" ] ||
    micromamba create --quiet --yes --prefix "$tools" -c conda-forge etcd kubernetes-server kubernetes-client
PATH=$tools/bin:$PWD/target/release:$PATH deploy/kubernetes/check.sh
