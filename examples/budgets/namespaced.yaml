# A team guards every placement of its own namespace, and can reach no other.
# Start `unmoor serve --database :memory:`, then:
#   unmoor apply -f examples/database.yaml -f examples/budgets/namespaced.yaml
#   unmoor evict shop/cart --from a0  # WithinBudget
#   unmoor evict shop/cart --from b0  # BudgetExhausted
#   unmoor evict db --from b0         # NoBudget
apiVersion: unmoor.dev/v1beta1
kind: NamespacedDisruptionBudget
metadata: { name: all, namespace: shop }
spec:
  placementSelector: {}
  minAvailable: 1
