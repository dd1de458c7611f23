# kubectl apply -k deploy/kubernetes/swarm
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - field-server.yaml
  - agents.yaml
components:
  - ../common
