# Replace every node, three at a time. Does a disruption budget stop it, and if not, how long does it take?
- upgradeNodes:
    maxSurge: 3
    maxUnavailable: 0
    nodeStartup: 90s
