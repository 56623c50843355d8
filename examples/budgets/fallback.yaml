# A floor for every placement whose owner has set none. The owner's own budget then takes its place.
# Start `unmoor serve --database :memory:`, then:
#   unmoor apply -f examples/database.yaml -f examples/budgets/fallback.yaml
#   unmoor evict db --from a0  # WithinBudget
#   unmoor evict db --from b1  # BudgetExhausted
#   unmoor apply -f examples/budgets/count.yaml
#   unmoor evict db --from b1  # WithinBudget
apiVersion: unmoor.dev/v1beta1
kind: DisruptionBudget
metadata: { name: floor }
spec:
  placementSelector: {}
  maxUnavailable: 1
  fallback: true
