# What Crossdock runs with in the benchmarks. Logins are on, and no client is an administrator, so every use is checked.
# L3 compares brokers that do not sync.
kafka.allowUnsynced: true
roles:
  bench:
    send: ["topic://b/#", "topic://+", "queue://bench-*", "log://bench-*"]
    receive: ["topic://b/#", "topic://+", "queue://bench-*", "log://bench-*", "group://bench-*"]
    manage: ["queue://bench-*", "log://bench-*"]
users:
  anonymous: {roles: [bench, monitor]}
  guest: {roles: [bench], password: guest}
