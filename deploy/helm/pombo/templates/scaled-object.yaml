{{- with .Values.keda }}
{{- if .enabled }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- /* KEDA puts `keda-hpa-` before this name, and allows 63 characters in all. */}}
  name: {{ include "pombo.fit" (list 54 (printf "%s-worker" (include "pombo.name" $))) }}
  {{- include "pombo.namespaceAndLabels" (list $ "worker") | nindent 2 }}
spec:
  scaleTargetRef:
    name: {{ include "pombo.name" $ }}-worker
  minReplicaCount: {{ .minReplicas }}
  maxReplicaCount: {{ .maxReplicas }}
  triggers:
    - type: prometheus
      metricType: AverageValue
      metadata:
        serverAddress: {{ quote .prometheusUrl }}
        query: {{ tpl .query $ | quote }}
        threshold: {{ int .duePerWorker | quote }}
        # A backlog that cannot be read is not an empty one.
        ignoreNullValues: "false"
      {{- if .authentication }}
        authModes: {{ quote .authModes }}
      authenticationRef:
        name: {{ quote .authentication }}
      {{- end }}
{{- end }}
{{- end }}
