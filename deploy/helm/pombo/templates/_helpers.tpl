{{/* Takes a length and a name. A name that is longer, or unfit for a Service, ends in its hash to stay distinct. */}}
{{- define "pombo.fit" -}}
{{- $name := last . -}}
{{- if and (le (len $name) (first .)) (regexMatch "^[a-z][^.]*$" $name) -}}
{{ $name }}
{{- else -}}
{{- $start := regexReplaceAll "^[0-9]" $name "pombo-${0}" | replace "." "-" | trunc (sub (first .) 9 | int) -}}
{{ trimSuffix "-" $start }}-{{ sha256sum $name | trunc 8 }}
{{- end -}}
{{- end }}

{{/* What every object's name starts with. It leaves room for the longest suffix. */}}
{{- define "pombo.name" -}}
{{- $name := contains "pombo" .Release.Name | ternary .Release.Name (printf "%s-pombo" .Release.Name) -}}
{{- include "pombo.fit" (list 53 (trunc 53 $name | trimSuffix "-")) -}}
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
name: {{ include "pombo.name" (first .) }}-{{ last . }}
{{ include "pombo.namespaceAndLabels" . }}
{{- end }}

{{- define "pombo.namespaceAndLabels" -}}
{{- $root := first . -}}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "pombo.componentSelector" . | nindent 2 }}
  app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end }}
