{{- define "quoin.selector" -}}
app.kubernetes.io/name: quoin
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "quoin.labels" -}}
{{ include "quoin.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Releases of one name in two namespaces must not share their cluster-wide objects. */}}
{{- define "quoin.clusterWideName" -}}
{{ .Release.Namespace }}-{{ .Release.Name }}
{{- end }}

{{- define "quoin.clusterFile" -}}
{{ kindIs "string" .Values.cluster | ternary .Values.cluster (toYaml .Values.cluster) }}
{{- end }}

{{- define "quoin.args" -}}
- kube
- --scheduler-name={{ .Values.schedulerName }}
- --namespace={{ .Release.Namespace }}
- --listen=0.0.0.0:{{ .Values.port }}
{{- if .Values.shadow }}
- --shadow
- --record=/var/lib/quoin
{{- else }}
{{- if not .Values.evict }}
- --no-evict
{{- end }}
{{- if .Values.taint }}
- --taint
{{- end }}
{{- end }}
{{- if .Values.cluster }}
- --cluster=/etc/quoin/cluster.yaml
{{- end }}
{{- with .Values.nodeSelector }}
{{- $terms := list }}
{{- range $key, $value := . }}{{ $terms = append $terms (printf "%s=%v" $key $value) }}{{ end }}
- {{ print "--node-selector=" (join "," $terms) | quote }}
{{- end }}
{{- range .Values.exporters }}
- {{ print "--dcgm-exporter=" . | quote }}
{{- end }}
{{- with .Values.prometheus }}
- {{ print "--prometheus=" . | quote }}
{{- end }}
{{- range .Values.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}
