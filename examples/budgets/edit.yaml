# A freeze. Applying another version of the same budget lifts it, with no moment unguarded.
# Start `unmoor serve --database :memory:`, then:
#   unmoor apply -f examples/database.yaml -f examples/budgets/edit.yaml
#   unmoor evict db --from a0  # BudgetExhausted
#   unmoor apply -f examples/budgets/count.yaml
#   unmoor evict db --from a0  # WithinBudget
apiVersion: unmoor.dev/v1beta1
kind: DisruptionBudget
metadata: { name: db }
spec:
  placementName: db
  maxUnavailable: 0
