{{/* What every object's name starts with. It leaves room for the longest suffix. */}}
{{- define "pombo.name" -}}
{{- contains "pombo" .Release.Name | ternary .Release.Name (printf "%s-pombo" .Release.Name) | trunc 53 | trimSuffix "-" -}}
{{- end }}

{{- define "pombo.selector" -}}
app.kubernetes.io/name: pombo
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes the root and a role. */}}
{{- define "pombo.componentSelector" -}}
{{ include "pombo.selector" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Takes the root and a component, which ends the name. More labels may follow it. */}}
{{- define "pombo.metadata" -}}
{{- $root := first . -}}
name: {{ include "pombo.name" $root }}-{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "pombo.componentSelector" . | nindent 2 }}
  app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end }}
