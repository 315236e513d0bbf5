{{- range $role := list "ingest" "api" "worker" }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "pombo.metadata" (list $ $role) | nindent 2 }}
spec:
  maxUnavailable: {{ $.Values.disruptionBudget.maxUnavailable }}
  # Or an outage of Postgres, which makes every pod unready, would also block every node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "pombo.componentSelector" (list $ $role) | nindent 6 }}
{{- end }}
