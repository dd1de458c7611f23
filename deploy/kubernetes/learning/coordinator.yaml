# Headless, so that workers reach the pod itself and find a new one by looking the name up again.
apiVersion: v1
kind: Service
metadata:
  name: coordinator
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: peakflock
    app.kubernetes.io/component: coordinator
  ports:
    - { name: frames, port: 7500, protocol: TCP }
---
# Holds the results, and the checkpoint that a new pod resumes from.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: coordinator
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: coordinator
spec:
  template:
    metadata:
      labels:
        app.kubernetes.io/name: peakflock
        app.kubernetes.io/component: coordinator
    spec:
      containers:
        - name: peakflock
          image: peakflock
          args: [coordinator, --listen, "0.0.0.0:7500", --out, results]
          resources:
            requests: { cpu: 500m, memory: 128Mi }
          volumeMounts:
            - name: results
              mountPath: /data
      volumes:
        - name: results
          persistentVolumeClaim:
            claimName: coordinator
