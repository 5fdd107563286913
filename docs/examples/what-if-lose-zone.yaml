# Does everything still fit if a zone goes down, and we add six nodes elsewhere five minutes later?
- loseNodes:
    zone: zone-a
- at: 5m
  addNodes:
    count: 6
    like:
      zone: [zone-b, zone-c]
      selector: node.kubernetes.io/instance-type=c16-m64
