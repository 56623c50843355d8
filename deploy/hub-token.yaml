# Apply on the hub, after rbac.yaml, if unmoor runs in another cluster. Kubernetes fills it with a token for unmoor's
# account that does not expire. Deleting this Secret revokes the token.
apiVersion: v1
kind: Secret
metadata:
  name: unmoor-token
  namespace: fleet-unmoor
  annotations: { kubernetes.io/service-account.name: unmoor }
type: kubernetes.io/service-account-token
