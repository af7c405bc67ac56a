{{- if .Values.flowSchema.enabled }}
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: {{ include "quoin.clusterWideName" . }}
  labels: {{- include "quoin.labels" . | nindent 4 }}
spec:
  priorityLevelConfiguration: {name: {{ .Values.flowSchema.priorityLevel }}}
  matchingPrecedence: 1000 # Ahead of the schema for all service accounts.
  distinguisherMethod: {type: ByNamespace}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
      resourceRules:
        - {apiGroups: ["*"], resources: ["*"], verbs: ["*"], namespaces: ["*"], clusterScope: true}
{{- end }}
