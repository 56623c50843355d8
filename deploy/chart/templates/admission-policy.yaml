{{- if and .Values.admissionPolicy.enabled (not (include "unmoor.isOutsideHub" .)) }}
{{- range .Files.Get "files/admission-policy.yaml" | splitList "\n---\n" }}
{{- $object := fromYaml . }}
{{- $_ := set $object.metadata "labels" (include "unmoor.labels" $ | fromYaml) }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
