# Try a budget out: it says what it would refuse, and allows it.
# Start `unmoor serve --database :memory:`, then:
#   unmoor apply -f examples/database.yaml -f examples/budgets/warn.yaml
#   unmoor evict db --from a0  # only warns
apiVersion: unmoor.dev/v1beta1
kind: DisruptionBudget
metadata: { name: db }
spec:
  placementName: db
  minAvailable: 5
  minReadySeconds: 300
  enforcement: Warn
