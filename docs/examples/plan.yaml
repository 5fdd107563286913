# Every candidate is replayed on every cluster. Paths are relative to this file. See docs/fleets.md.
clusters:
  - name: prod-eu
    inputs: logs/prod-eu
  - name: prod-us
    inputs: [logs/prod-us, snapshots/prod-us.json]
    since: 168h

candidates:
  - 1.36
  - name: packing
    policy: scoring=MostAllocated
