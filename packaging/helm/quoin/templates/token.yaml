{{- if not .Values.existingSecret }}
{{- $name := print .Release.Name "-token" }}
{{- /* An upgrade keeps the token that was made up before. */}}
{{- $before := lookup "v1" "Secret" .Release.Namespace $name | dig "data" "token" "" | b64dec }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "quoin.labels" . | nindent 4 }}
data:
  token: {{ coalesce .Values.token $before (randAlphaNum 40) | b64enc }}
{{- end }}
