# Gives every role the key, and the limits of the "restricted" Pod Security Standard.
apiVersion: batch/v1
kind: Job
metadata:
  name: any
spec:
  backoffLimit: 50
  template:
    spec:
      restartPolicy: OnFailure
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
