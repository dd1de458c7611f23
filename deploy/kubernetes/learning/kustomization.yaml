# kubectl apply -k deploy/kubernetes/learning
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - coordinator.yaml
  - workers.yaml
components:
  - ../common
