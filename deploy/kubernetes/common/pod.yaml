# Gives every role the key, and the limits of the "restricted" Pod Security Standard.
apiVersion: batch/v1
kind: Job
metadata:
  name: any
spec:
  backoffLimit: 50
  template:
    spec:
      # The Job replaces a pod that fails, but only until one has succeeded. So an agent or a worker that comes after the
      # end gives up once, where a restart in place would try for ever.
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: peakflock
          env:
            - name: PEAKFLOCK_KEY_FILE
              value: /key/swarm.key
          volumeMounts:
            - name: key
              mountPath: /key
              readOnly: true
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
      volumes:
        - name: key
          secret:
            secretName: peakflock-key
            defaultMode: 0440
