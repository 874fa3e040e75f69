# kubectl create configmap crawlsift --from-file=corpus.toml && kubectl apply -f cronjob.yaml
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: crawlsift
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 100Gi
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: crawlsift-rebuild
spec:
  schedule: "17 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 3  # each try goes on from the last one's finished work
      podFailurePolicy:
        rules:
          - action: FailJob  # a wrong recipe stays wrong
            onExitCodes: {operator: In, values: [2]}
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: crawlsift
              image: crawlsift:cpu  # from the Dockerfile, under the name that your registry gives it
              command: [crawlsift, build]
              # A pod sees all of its node's cores, so the workers are counted out.
              args: [--recipe, /etc/crawlsift/corpus.toml, --output, /var/lib/crawlsift/corpus,
                     --summary, /var/lib/crawlsift/summary.json, --workers, "4"]
              resources:
                requests: {cpu: "4", memory: 6Gi}
              volumeMounts:
                - {name: corpus, mountPath: /var/lib/crawlsift}
                - {name: recipe, mountPath: /etc/crawlsift}
          volumes:
            - name: corpus
              persistentVolumeClaim: {claimName: crawlsift}
            - name: recipe
              configMap: {name: crawlsift}
