# A made-up snapshot. Five pods of 1 CPU are marked unschedulable, and 1 CPU has just come free.
apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: web-5d8f7c6b9, namespace: shop, uid: 00000000-0000-4000-8000-0000000000a0, creationTimestamp: "2026-05-04T10:00:00Z", ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: 00000000-0000-4000-8000-0000000000e0, controller: true}]}
  spec: {replicas: 5, selector: {matchLabels: {app: web, pod-template-hash: 5d8f7c6b9}}}
- apiVersion: v1
  kind: Node
  metadata:
    name: node-1
    uid: 00000000-0000-4000-8000-0000000000b0
    creationTimestamp: "2026-05-04T09:00:00Z"
    labels: {kubernetes.io/hostname: node-1, eks.amazonaws.com/nodegroup: general}
  status:
    capacity: {cpu: "4", memory: 16Gi, pods: "110"}
    allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
    conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-05-04T10:00:05Z", lastTransitionTime: "2026-05-04T09:00:00Z"}]
- apiVersion: v1
  kind: Pod
  metadata:
    name: db-0
    namespace: shop
    uid: 00000000-0000-4000-8000-0000000000c0
    creationTimestamp: "2026-05-04T09:30:00Z"
    labels: {app: db}
    ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: 00000000-0000-4000-8000-0000000000d0, controller: true}]
  spec:
    nodeName: node-1
    containers: [{name: db, image: "registry.example/db:1", resources: {requests: {cpu: "3", memory: 8Gi}}}]
  status:
    phase: Running
    startTime: "2026-05-04T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-05-04T10:00:05Z"}]
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-5d8f7c6b9-1
    namespace: shop
    uid: 00000000-0000-4000-8000-000000000001
    creationTimestamp: "2026-05-04T10:00:00Z"
    labels: {app: web, pod-template-hash: 5d8f7c6b9}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f7c6b9, uid: 00000000-0000-4000-8000-0000000000a0, controller: true}]
  spec:
    containers: [{name: web, image: "registry.example/web:1", resources: {requests: {cpu: "1", memory: 1Gi}}}]
  status:
    phase: Pending
    conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, lastTransitionTime: "2026-05-04T10:00:00Z"}]
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-5d8f7c6b9-2
    namespace: shop
    uid: 00000000-0000-4000-8000-000000000002
    creationTimestamp: "2026-05-04T10:00:00Z"
    labels: {app: web, pod-template-hash: 5d8f7c6b9}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f7c6b9, uid: 00000000-0000-4000-8000-0000000000a0, controller: true}]
  spec:
    containers: [{name: web, image: "registry.example/web:1", resources: {requests: {cpu: "1", memory: 1Gi}}}]
  status:
    phase: Pending
    conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, lastTransitionTime: "2026-05-04T10:00:00Z"}]
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-5d8f7c6b9-3
    namespace: shop
    uid: 00000000-0000-4000-8000-000000000003
    creationTimestamp: "2026-05-04T10:00:00Z"
    labels: {app: web, pod-template-hash: 5d8f7c6b9}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f7c6b9, uid: 00000000-0000-4000-8000-0000000000a0, controller: true}]
  spec:
    containers: [{name: web, image: "registry.example/web:1", resources: {requests: {cpu: "1", memory: 1Gi}}}]
  status:
    phase: Pending
    conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, lastTransitionTime: "2026-05-04T10:00:00Z"}]
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-5d8f7c6b9-4
    namespace: shop
    uid: 00000000-0000-4000-8000-000000000004
    creationTimestamp: "2026-05-04T10:00:00Z"
    labels: {app: web, pod-template-hash: 5d8f7c6b9}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f7c6b9, uid: 00000000-0000-4000-8000-0000000000a0, controller: true}]
  spec:
    containers: [{name: web, image: "registry.example/web:1", resources: {requests: {cpu: "1", memory: 1Gi}}}]
  status:
    phase: Pending
    conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, lastTransitionTime: "2026-05-04T10:00:00Z"}]
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-5d8f7c6b9-5
    namespace: shop
    uid: 00000000-0000-4000-8000-000000000005
    creationTimestamp: "2026-05-04T10:00:00Z"
    labels: {app: web, pod-template-hash: 5d8f7c6b9}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f7c6b9, uid: 00000000-0000-4000-8000-0000000000a0, controller: true}]
  spec:
    containers: [{name: web, image: "registry.example/web:1", resources: {requests: {cpu: "1", memory: 1Gi}}}]
  status:
    phase: Pending
    conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, lastTransitionTime: "2026-05-04T10:00:00Z"}]
