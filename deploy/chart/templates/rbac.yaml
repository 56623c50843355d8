{{- /* deploy/rbac.yaml, moved to this release's namespaces. */}}
{{- $webhook := .Values.podWebhook }}
{{- $namespaces := dict "fleet-unmoor" .Release.Namespace "fleet-unmoor-members" (include "unmoor.membersNamespace" .) "default" "default" }}
{{- $isOnHub := not (include "unmoor.isOutsideHub" .) }}
{{- if and .Values.rbac.create $isOnHub }}
{{- range .Files.Get "files/rbac.yaml" | splitList "\n---\n" }}
{{- $object := fromYaml . }}
{{- $isForMembers := eq (default "" $object.metadata.namespace) "fleet-unmoor-members" }}
{{- $isForReplacing := eq $object.metadata.name "unmoor-replace" }}
{{- if and (ne $object.kind "Namespace") (or $webhook.enabled (not $isForMembers)) (or $.Values.rbac.replace (not $isForReplacing)) }}
{{- range $ref := append (default list $object.subjects) $object.metadata }}
  {{- if $ref.namespace }}{{ $_ := set $ref "namespace" (get $namespaces $ref.namespace) }}{{ end }}
{{- end }}
{{- $_ := set $object.metadata "labels" (include "unmoor.labels" $ | fromYaml) }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
{{- end }}
{{- if and $webhook.enabled $webhook.members.createNamespace $isOnHub }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ include "unmoor.membersNamespace" . | quote }}
  labels:
    {{- include "unmoor.labels" . | nindent 4 }}
  # The Secrets in it are the user's.
  annotations:
    {{- include "unmoor.kept" . | nindent 4 }}
{{- end }}
