# Headless, so that agents reach the pod itself and find a new one by looking the name up again.
apiVersion: v1
kind: Service
metadata:
  name: field-server
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: peakflock
    app.kubernetes.io/component: field-server
  ports:
    - { name: frames, port: 7400, protocol: TCP }
    - { name: ticks, port: 7400, protocol: UDP }
---
# Holds the results, and the checkpoint that a new pod resumes from.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: field-server
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: field-server
spec:
  template:
    metadata:
      labels:
        app.kubernetes.io/name: peakflock
        app.kubernetes.io/component: field-server
    spec:
      containers:
        - name: peakflock
          image: peakflock
          args: [field-server, --listen, "0.0.0.0:7400", --view, "127.0.0.1:8080", --resume, --real-time, "10"]
          resources:
            requests: { cpu: 500m, memory: 128Mi }
          volumeMounts:
            - name: results
              mountPath: /data
      volumes:
        - name: results
          persistentVolumeClaim:
            claimName: field-server
