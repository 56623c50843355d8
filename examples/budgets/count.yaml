# At most a third of the copies may be down.
# Start `unmoor serve --database :memory:`, then:
#   unmoor apply -f examples/database.yaml -f examples/budgets/count.yaml
#   unmoor evict db --from a0  # WithinBudget
#   unmoor evict db --from b1  # WithinBudget
#   unmoor evict db --from c0  # BudgetExhausted
apiVersion: unmoor.dev/v1beta1
kind: DisruptionBudget
metadata: { name: db }
spec:
  placementName: db
  maxUnavailable: 33%
