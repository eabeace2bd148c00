# An example to start from. docs/configuration.md lists every key, and `crossdock config check FILE` finds mistakes.
data: /var/lib/crossdock
bind: 0.0.0.0

# tls:
#   certificate: /etc/crossdock/server.pem
#   key: /etc/crossdock/server.key
#   only: [all]

logging:
  format: text

roles:
  device:
    send: ["topic://devices/${user}/#"]
    receive: ["topic://commands/${user}/#"]
  worker:
    receive: [queue://readings]

# The user admin comes from CROSSDOCK_ADMIN_PASSWORD. `crossdock user hash` prints a passwordHash.
users:
  # sensor-1: {roles: [device], passwordHash: "scram:..."}
  # prometheus: {roles: [monitor], password: "${env:PROMETHEUS_PASSWORD}"}

queues:
  readings:
    topics: ["devices/#"]
    maxBytes: 1GiB
    retryDelay: 1s

logs:
  history:
    topics: ["devices/#"]
    partitions: 4
    retention: 30d
