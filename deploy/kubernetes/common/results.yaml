# A finished pod cannot be read, so this one mounts its server's volume for an hour when it is resumed.
# docs/deploy.md has the commands.
apiVersion: batch/v1
kind: Job
metadata:
  name: claim-results
spec:
  suspend: true
  template:
    metadata:
      labels:
        app.kubernetes.io/name: peakflock
        app.kubernetes.io/component: results
    spec:
      containers:
        - name: peakflock
          image: peakflock
          command: [sleep, "3600"]
          resources:
            requests: { cpu: 10m, memory: 16Mi }
          volumeMounts:
            - name: results
              mountPath: /data
              readOnly: true
      volumes:
        - name: results
          persistentVolumeClaim:
            claimName: claim
