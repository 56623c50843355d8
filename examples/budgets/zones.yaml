# A whole zone may go together, but only one zone at a time.
# Start `unmoor serve --database :memory:`, then:
#   unmoor apply -f examples/database.yaml -f examples/budgets/zones.yaml
#   unmoor evict db --from a0  # WithinBudget
#   unmoor evict db --from a1  # WithinBudget
#   unmoor evict db --from b0  # ZoneDisrupted
apiVersion: unmoor.dev/v1beta1
kind: DisruptionBudget
metadata: { name: db }
spec:
  placementName: db
  zones:
    topologyKey: topology.kubernetes.io/zone
    maxUnavailable: 100%
    settleSeconds: 60
