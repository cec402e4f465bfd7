# All that Task Replay needs in a cluster. See kubernetes.md.
apiVersion: v1
kind: Namespace
metadata:
  name: task-replay
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: task-replay-deny-all
  namespace: task-replay
spec:
  podSelector:
    matchLabels:
      task-replay.network: none
  policyTypes: [Ingress, Egress]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: task-replay
  namespace: task-replay
rules:
  - apiGroups: ['']
    resources: [pods]
    verbs: [create, get, list, delete]
  # A WebSocket opens with GET, and Kubernetes 1.35 and later ask for `create` as well.
  - apiGroups: ['']
    resources: [pods/exec, pods/attach]
    verbs: [get, create]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    resourceNames: [task-replay-deny-all]
    verbs: [get]
---
# For the coordinating process. Its pods do not run under it, and get no token.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: task-replay
  namespace: task-replay
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: task-replay
  namespace: task-replay
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: task-replay
subjects:
  - kind: ServiceAccount
    name: task-replay
    namespace: task-replay
