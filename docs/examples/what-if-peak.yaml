# A sales peak: more web pods, larger carts, and checkout above everything else.
- scale:
    workload: deployment/web
    namespace: shop
    replicas: 120
- resize:
    workload: deployment/cart
    namespace: shop
    requests:
      cpu: 1500m
      memory: 2Gi
- setPriority:
    workload: deployment/checkout
    namespace: shop
    priorityClassName: urgent
