apiVersion: batch/v1
kind: Job
metadata:
  name: workers
spec:
  # With no count of completions, this can be raised while the job runs.
  parallelism: 3
  template:
    metadata:
      labels:
        app.kubernetes.io/name: peakflock
        app.kubernetes.io/component: worker
    spec:
      containers:
        - name: peakflock
          image: peakflock
          args: [worker, --coordinator, "coordinator:7500"]
          resources:
            requests: { cpu: "1", memory: 64Mi }
