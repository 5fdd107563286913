# The next node image reserves more memory for the system. Which pods no longer fit?
- changeNodes:
    selector:
      example.com/node-group: batch
    allocatable:
      memory: 13461148Ki
    labels:
      example.com/image: "2026.05"
