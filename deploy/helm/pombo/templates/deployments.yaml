{{- range $role := list "ingest" "api" "worker" }}
{{- $values := get $.Values $role }}
{{- $serves := ne $role "worker" }}
{{- $secrets := concat (list "database_url" "amqp_url" "encryption_key") $.Values.secret.settings }}
{{- $env := dict "POMBO_CONFIG" "/etc/pombo/config/pombo.toml" "POMBO_METRICS_LISTEN" "0.0.0.0:9464" }}
{{- if $serves }}
{{- $secrets = append $secrets "admin_key" }}
{{- $_ := set $env "POMBO_LISTEN" "0.0.0.0:8080" }}
{{- end }}
{{- range $secrets }}
{{- $_ := set $env (printf "POMBO_%s_FILE" (upper .)) (printf "/etc/pombo/secrets/%s" .) }}
{{- end }}
{{- if $.Values.ingress.enabled }}
{{- $_ := set $env "POMBO_PUBLIC_URL" (printf "https://%s" $.Values.ingress.host) }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "pombo.metadata" (list $ $role) | nindent 2 }}
spec:
  {{- if or $serves (not $.Values.keda.enabled) }}
  replicas: {{ $values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      {{- include "pombo.componentSelector" (list $ $role) | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "pombo.componentSelector" (list $ $role) | nindent 8 }}
      annotations:
        {{- merge (dict "checksum/config" (sha256sum $.Values.config)) $.Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- with $.Values.serviceAccountName }}
      serviceAccountName: {{ quote . }}
      {{- end }}
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ $.Values.terminationGracePeriodSeconds }}
      imagePullSecrets: {{ toJson $.Values.image.pullSecrets }}
      nodeSelector: {{ toJson $.Values.nodeSelector }}
      tolerations: {{ toJson $.Values.tolerations }}
      affinity: {{ toJson $.Values.affinity }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "pombo.componentSelector" (list $ $role) | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: {{ $role }}
          image: "{{ $.Values.image.repository }}:{{ $.Values.image.tag | default $.Chart.AppVersion }}"
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args: [{{ $role }}]
          env:
            {{- range $name, $value := mergeOverwrite $env $.Values.env }}
            - name: {{ $name | quote }}
              value: {{ $value | quote }}
            {{- end }}
            {{- range $.Values.secret.variables }}
            - name: {{ upper . | quote }}
              valueFrom:
                secretKeyRef: {name: {{ quote $.Values.secret.name }}, key: {{ quote . }}}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 9464}
            {{- if $serves }}
            - {name: http, containerPort: 8080}
            {{- end }}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
            periodSeconds: 5
          {{- if $serves }}
          lifecycle:
            # Requests keep coming until every proxy has heard that the pod is going.
            preStop:
              sleep: {seconds: 5}
          {{- end }}
          resources: {{ toJson $values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: config, mountPath: /etc/pombo/config, readOnly: true}
            - {name: secrets, mountPath: /etc/pombo/secrets, readOnly: true}
      volumes:
        - name: config
          configMap:
            name: {{ include "pombo.name" $ }}-config
        - name: secrets
          secret:
            secretName: {{ $.Values.secret.name | quote }}
            defaultMode: 288  # 0440
            items:
              {{- range concat $secrets $.Values.secret.files }}
              - {key: {{ quote . }}, path: {{ quote . }}}
              {{- end }}
{{- end }}
