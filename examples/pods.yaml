# Budgets for pods across clusters. docs/pods.md says how to connect the members.
# A quorum with one replica in each cluster loses one at a time.
apiVersion: unmoor.dev/v1beta1
kind: FleetPodDisruptionBudget
metadata: { name: quorum }
spec:
  clusterSelector: {}
  namespace: db
  selector: { matchLabels: { app: quorum } }
  maxUnavailable: 1
---
# ingester-zone-a-0 and ingester-zone-b-1 may go together, but ingester-zone-b-0 then waits.
apiVersion: unmoor.dev/v1beta1
kind: FleetPodDisruptionBudget
metadata: { name: ingesters }
spec:
  clusterSelector: {}
  namespace: metrics
  selector: { matchLabels: { app: ingester } }
  partitions: { podNameRegex: 'ingester-zone-[a-z]-([0-9]+)' }
