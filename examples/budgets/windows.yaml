# Evictions anywhere in the fleet wait for a weekday night in Berlin, or for the weekend.
# Start `unmoor serve --database :memory:`, then:
#   unmoor apply -f examples/database.yaml -f examples/budgets/windows.yaml
#   unmoor evict db --from a0 --dry-run  # OutsideWindow or WithinBudget
apiVersion: unmoor.dev/v1beta1
kind: DisruptionBudget
metadata: { name: maintenance }
spec:
  placementSelector: {}
  windows:
    - { schedule: '0 22 * * 1-5', durationMinutes: 240, timeZone: Europe/Berlin }
    - { schedule: '0 0 * * SAT', durationMinutes: 2880, timeZone: Europe/Berlin }
