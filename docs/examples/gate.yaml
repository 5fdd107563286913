# A gate file is laid over the default gate. See docs/reports.md.

# How far a total for the whole cluster may rise, beyond noise.
totals:
  preempted: 5%
  wait-p99: 20% and 30s

# How much worse off a namespace or a workload may be.
limits:
  - namespace: batch-*
    preempted: unlimited
    stranded: 5
  - workload: Deployment shop/checkout
    preempted: 0
    wait-p99: 5s

# Harm that is known, and the last day on which it is put up with.
accept:
  - workload: StatefulSet legacy/reports
    harm: stranded
    reason: It is switched off before the upgrade.
    expires: 2027-06-30
