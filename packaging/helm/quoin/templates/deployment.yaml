apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "quoin.labels" . | nindent 4 }}
spec:
  # Shadow mode holds no Lease, so two pods must never share its record.
  replicas: {{ .Values.shadow | ternary 1 .Values.replicas }}
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "quoin.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "quoin.labels" . | nindent 8 }}
      annotations:
        # Both are read only at the start, so a change must replace the pod.
        checksum/settings: {{ print (include "quoin.clusterFile" .) .Values.token | sha256sum }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.pod.nodeSelector }}
      tolerations: {{ toJson .Values.pod.tolerations }}
      {{- with .Values.pod.priorityClassName }}
      priorityClassName: {{ . }}
      {{- end }}
      containers:
        - name: quoin
          image: {{ print .Values.image.repository ":" (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: {{- include "quoin.args" . | nindent 12 }}
          env:
            - name: QUOIN_TOKEN
              valueFrom:
                secretKeyRef:
                  name: {{ .Values.existingSecret | default (print .Release.Name "-token") }}
                  key: token
          ports:
            - {name: http, containerPort: {{ .Values.port }}}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
            failureThreshold: 6
          resources: {{ toJson .Values.pod.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            {{- if .Values.cluster }}
            - {name: cluster, mountPath: /etc/quoin, readOnly: true}
            {{- end }}
            {{- if .Values.shadow }}
            - {name: record, mountPath: /var/lib/quoin}
            {{- end }}
      volumes:
        {{- if .Values.cluster }}
        - name: cluster
          configMap: {name: {{ .Release.Name }}-cluster}
        {{- end }}
        {{- if .Values.shadow }}
        - name: record
          persistentVolumeClaim:
            claimName: {{ .Values.record.existingClaim | default (print .Release.Name "-record") }}
        {{- end }}
