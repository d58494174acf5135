apiVersion: batch/v1
kind: Job
metadata: {name: migrate, annotations: {helm.sh/hook: pre-install}}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: "registry.example.com/migrate:1"}]
      nodeSelector: {{ (.Values.migrate).nodeSelector | default (dict "kubernetes.io/arch" "amd64") | toJson }}
