# What both jobs share.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - results.yaml
images:
  # Name the image as your cluster pulls it.
  - name: peakflock
    newName: peakflock
    newTag: local
patches:
  - path: pod.yaml
    target:
      kind: Job
replacements:
  - source: { kind: PersistentVolumeClaim, fieldPath: metadata.name }
    targets:
      - select: { name: claim-results }
        fieldPaths: ["spec.template.spec.volumes.[name=results].persistentVolumeClaim.claimName"]
      - select: { name: claim-results }
        fieldPaths: [metadata.name]
        options: { delimiter: "-", index: 0 }
