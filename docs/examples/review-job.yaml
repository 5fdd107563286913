# Runs a review in four shards over one volume. See docs/fleets.md.
# The claim "schedlens" is ReadWriteMany, and holds plan.yaml and the inputs that it names.
apiVersion: batch/v1
kind: Job
metadata:
  name: schedlens-review
spec:
  completionMode: Indexed
  completions: 4 # the N of --shard
  parallelism: 4
  # A shard that is tried again carries on from its finished cells, and one that fails stops no other.
  backoffLimitPerIndex: 2
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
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
        - name: review
          image: registry.example.com/schedlens:latest # built from the Dockerfile
          args: [review, /data/plan.yaml, --out=/data/review, --shard=$(SHARD)/4, --parallel=1]
          env:
            - name: SHARD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          resources:
            requests:
              cpu: "2"
              memory: 8Gi
            limits:
              memory: 8Gi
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
