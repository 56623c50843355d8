# An app with one copy, for the fleet in fleet.yaml:
#
#   unmoor apply -f examples/single-copy.yaml
#   unmoor move pay --from west-2
#
# Its only copy must always serve, so every eviction and drain starts a replacement first.
apiVersion: placement.kubernetes-fleet.io/v1beta1
kind: ClusterResourcePlacement
metadata: { name: pay }
spec:
  resourceSelectors: [{ group: '', version: v1, kind: Namespace, name: pay }]
  policy: { placementType: PickN, numberOfClusters: 1 }
---
apiVersion: unmoor.dev/v1beta1
kind: DisruptionBudget
metadata: { name: pay }
spec:
  placementName: pay
  minAvailable: 1
  replaceFirst: true
