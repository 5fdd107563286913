# Merges the shards of review-job.yaml. Create it once that Job has ended; it fails if the gate does.
apiVersion: batch/v1
kind: Job
metadata:
  name: schedlens-report
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: report
          image: registry.example.com/schedlens:latest # built from the Dockerfile
          args: [report, /data/review, --gate=default, --out=/data/review/index.html]
          resources:
            requests:
              cpu: 500m
              memory: 2Gi
            limits:
              memory: 2Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: data
              mountPath: /data
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: schedlens
