apiVersion: batch/v1
kind: Job
metadata:
  name: agents
spec:
  # With no count of completions, this can be raised while the job runs.
  parallelism: 9
  template:
    metadata:
      labels:
        app.kubernetes.io/name: peakflock
        app.kubernetes.io/component: agent
    spec:
      containers:
        - name: peakflock
          image: peakflock
          args: [agent, --server, "field-server:7400"]
          resources:
            requests: { cpu: 50m, memory: 32Mi }
