{{- if .Values.cluster }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-cluster
  namespace: {{ .Release.Namespace }}
  labels: {{- include "quoin.labels" . | nindent 4 }}
data:
  cluster.yaml: | {{- include "quoin.clusterFile" . | nindent 4 }}
{{- end }}
