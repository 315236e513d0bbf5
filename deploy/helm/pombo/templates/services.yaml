{{- range $role := list "ingest" "api" }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "pombo.metadata" (list $ $role) | nindent 2 }}
spec:
  selector:
    {{- include "pombo.componentSelector" (list $ $role) | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "pombo.metadata" (list . "metrics") | nindent 2 }}
spec:
  clusterIP: None
  # A pod that is not ready has the most to tell.
  publishNotReadyAddresses: true
  selector:
    {{- include "pombo.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
