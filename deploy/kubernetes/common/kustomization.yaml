# What both jobs share.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
images:
  # Name the image as your cluster pulls it.
  - name: peakflock
    newName: peakflock
    newTag: local
patches:
  - path: pod.yaml
    target:
      kind: Job
