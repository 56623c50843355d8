# One copy of each shard may be down, in whatever zone.
# Start `unmoor serve --database :memory:`, then:
#   unmoor apply -f examples/database.yaml -f examples/budgets/partitions.yaml
#   unmoor evict db --from a0  # WithinBudget
#   unmoor evict db --from b1  # WithinBudget
#   unmoor evict db --from c0  # PartitionDisrupted
apiVersion: unmoor.dev/v1beta1
kind: DisruptionBudget
metadata: { name: db }
spec:
  placementName: db
  partitions:
    topologyKey: example.com/shard
    maxUnavailable: 1
