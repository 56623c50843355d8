{{- /* Templates, because Helm never upgrades what is in crds/. */}}
{{- if and .Values.crds.install (not (include "unmoor.isOutsideHub" .)) }}
{{- range .Files.Get "files/crds.yaml" | splitList "\n---\n" }}
{{- $crd := fromYaml . }}
{{- $_ := set $crd.metadata "labels" (include "unmoor.labels" $ | fromYaml) }}
{{- if $.Values.crds.keep }}
  {{- $_ := merge $crd.metadata.annotations (include "unmoor.kept" $ | fromYaml) }}
{{- end }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
