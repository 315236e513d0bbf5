{{- with .Values.ingress }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "pombo.metadata" (list $ "http") | nindent 2 }}
  {{- /* Both nginx controllers stop at 1 MiB by default, and a batch may have 16. */}}
  {{- $bodySize := dict "nginx.ingress.kubernetes.io/proxy-body-size" "16m" "nginx.org/client-max-body-size" "16m" }}
  annotations: {{ mergeOverwrite $bodySize (.annotations | default dict) | toJson }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tlsSecretName }}
  tls:
    - hosts: [{{ quote .host }}]
      secretName: {{ quote .tlsSecretName }}
  {{- end }}
  rules:
    - host: {{ required "ingress.host is required" .host | quote }}
      http:
        paths:
          {{- /* The catch-all goes last, for the controllers that take the first match. */}}
          {{- range list (list "/v1/events" "ingest") (list "/in" "ingest") (list "/" "api") }}
          - path: {{ first . }}
            pathType: Prefix
            backend:
              service:
                name: {{ include "pombo.name" $ }}-{{ last . }}
                port: {name: http}
          {{- end }}
{{- end }}
{{- end }}
