apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "pombo.metadata" (list . "config") | nindent 2 }}
data:
  pombo.toml: {{ toJson .Values.config }}
