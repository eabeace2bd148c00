# Prometheus rules. The runbook in docs/operations.md has a row for each, and alerts.test.yaml a test.
groups:
  - name: crossdock
    rules:
      - alert: CrossdockDown
        expr: 'up{job="crossdock"} == 0 or crossdock_ready == 0'
        for: 1m
        labels: {severity: critical}
        annotations: {summary: '{{ $labels.instance }} is not serving'}
      - alert: CrossdockNodeLost
        expr: 'max by (job) (crossdock_nodes_expected - crossdock_nodes) > 0'
        for: 2m
        labels: {severity: critical}
        annotations: {summary: 'The cluster lacks {{ $value }} of its nodes'}
      # Each node reports its own view, and one that is cut off sees no leader. So these go by the best view.
      - alert: CrossdockShardAway
        expr: 'max by (job, shard) (crossdock_shard_leader) == 0'
        for: 1m
        labels: {severity: critical}
        annotations: {summary: '{{ $labels.shard }} has no leader, so nothing on it is served'}
      - alert: CrossdockReplicaBehind
        expr: 'max by (job, shard, replica) (crossdock_shard_caught_up) == 0'
        for: 15m
        labels: {severity: warning}
        annotations: {summary: 'The replica of {{ $labels.shard }} on node {{ $labels.replica }} is not caught up'}
      - alert: CrossdockNoSpareReplica
        expr: 'max by (job) (crossdock_failures_tolerated) == 0 and max by (job) (crossdock_nodes_expected) > 1'
        for: 10m
        labels: {severity: warning}
        annotations: {summary: 'The cluster cannot take another failure'}
      - alert: CrossdockDiskLow
        expr: 'crossdock_disk_free_bytes / crossdock_disk_size_bytes < 0.15'
        for: 5m
        labels: {severity: warning}
        annotations: {summary: '{{ $labels.instance }} has under 15% of its disk free'}
      - alert: CrossdockPublishersHeld
        expr: 'crossdock_publishers_held == 1'
        for: 2m
        labels: {severity: critical}
        annotations: {summary: 'Publishers wait for room on {{ $labels.instance }}'}
      - alert: CrossdockNamespaceNearQuota
        expr: 'max by (job, namespace) (crossdock_namespace_disk_bytes / (crossdock_namespace_disk_limit_bytes > 0)) > 0.8'
        for: 5m
        labels: {severity: warning}
        annotations: {summary: 'The namespace {{ or $labels.namespace "default" }} will soon hold its publishers back'}
      - alert: CrossdockOldMessages
        expr: 'max by (namespace, queue) (crossdock_queue_oldest_age_seconds{queue!~"dead-letters|abandoned[.].*|[(]clients[)]"}) > 900'
        for: 5m
        labels: {severity: warning}
        annotations: {summary: 'A message has waited over 15 minutes in {{ $labels.queue }}{{ with $labels.namespace }} ({{ . }}){{ end }}'}
      - alert: CrossdockBacklogGrows
        expr: |
          max by (namespace, queue) (crossdock_queue_messages{state="ready"}) > 100000
          and max by (namespace, queue) (deriv(crossdock_queue_messages{state="ready"}[15m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: 'The backlog of {{ $labels.queue }} keeps growing{{ with $labels.namespace }} ({{ . }}){{ end }}'}
      - alert: CrossdockQueueNearShare
        expr: 'max by (namespace, queue) (crossdock_queue_share_used{queue!~"abandoned[.].*"}) > 0.75'
        for: 5m
        labels: {severity: warning}
        annotations: {summary: '{{ $labels.queue }} will soon hold its publishers back{{ with $labels.namespace }} ({{ . }}){{ end }}'}
      - alert: CrossdockSessionAbandoned
        expr: 'max by (job, namespace) (crossdock_abandoned_messages) > 0'
        for: 0m
        labels: {severity: warning}
        annotations: {summary: 'An abandoned session has ended, and its messages wait in a queue named abandoned.*{{ with $labels.namespace }} ({{ . }}){{ end }}'}
      # These two name the queue if it has a series of its own, and otherwise go by the nodes' totals.
      - alert: CrossdockMessagesDropped
        expr: |
          max by (namespace, queue) (increase(crossdock_queue_removed_total{how="dropped", queue!~"[(].*"}[10m])) > 0
          or (sum by (namespace) (increase(crossdock_messages_discarded_total{cause=~"dropped|unused_queue"}[10m])) > 0
            unless on (namespace) max by (namespace, queue) (increase(crossdock_queue_removed_total{how="dropped", queue!~"[(].*"}[10m])) > 0)
        for: 0m
        labels: {severity: warning}
        annotations: {summary: 'Messages were dropped from {{ or $labels.queue "a queue that the log names" }}{{ with $labels.namespace }} ({{ . }}){{ end }}'}
      - alert: CrossdockMessagesExpired
        expr: |
          max by (namespace, queue) (increase(crossdock_queue_removed_total{how="expired", queue!~"[(].*"}[10m])) > 0
          or (sum by (namespace) (increase(crossdock_messages_discarded_total{cause=~"expired"}[10m])) > 0
            unless on (namespace) max by (namespace, queue) (increase(crossdock_queue_removed_total{how="expired", queue!~"[(].*"}[10m])) > 0)
        for: 0m
        labels: {severity: warning}
        annotations: {summary: 'Messages expired in {{ or $labels.queue "a queue that the log names" }}{{ with $labels.namespace }} ({{ . }}){{ end }}'}
      - alert: CrossdockDeliveriesDropped
        expr: |
          sum by (instance, event) (increase(crossdock_events_total{event=~"mqtt.dropped.slowClient|mqtt.dropped.tooLarge|mqtt.dropped.expired|mqtt.dropped.unconvertible|mqtt.dropped.refused|mqtt.slowClients.disconnected|mqtt.wills.refused|mqtt.sessions.expired|rest.events.dropped|rest.events.slowReaders"}[10m])) > 0
        for: 0m
        labels: {severity: warning}
        annotations: {summary: 'Subscribers of {{ $labels.instance }} miss messages: {{ $labels.event }}'}
      - alert: CrossdockDeadLetters
        expr: 'max by (namespace, queue) (increase(crossdock_queue_removed_total{how="dead_lettered"}[10m])) > 0'
        for: 0m
        labels: {severity: warning}
        annotations: {summary: '{{ $labels.queue }} is dead-lettering messages{{ with $labels.namespace }} ({{ . }}){{ end }}'}
      - alert: CrossdockGroupLag
        expr: 'max by (namespace, log, group) (crossdock_group_lag) > 100000 and max by (namespace, log, group) (deriv(crossdock_group_lag[15m])) > 0'
        for: 15m
        labels: {severity: warning}
        annotations: {summary: '{{ $labels.group }} is falling behind in {{ $labels.log }}{{ with $labels.namespace }} ({{ . }}){{ end }}'}
      - alert: CrossdockGroupMissedRecords
        expr: 'max by (namespace, log, group) (max_over_time(crossdock_group_missed[10m])) > 0'
        for: 0m
        labels: {severity: critical}
        annotations: {summary: 'Retention has passed {{ $labels.group }} in {{ $labels.log }}{{ with $labels.namespace }} ({{ . }}){{ end }}'}
      - alert: CrossdockJobStuck
        expr: 'max by (namespace, kind, name) (avg_over_time(crossdock_job_state{state="running"}[5m]) + ignoring (state) avg_over_time(crossdock_job_state{state="idle"}[5m])) < 0.5 unless max by (namespace, kind, name) (increase(crossdock_job_events_total{event="messages"}[5m])) > 0'
        for: 2m
        labels: {severity: critical}
        annotations: {summary: '{{ $labels.kind }}/{{ $labels.name }} cannot move messages{{ with $labels.namespace }} ({{ . }}){{ end }}'}
      - alert: CrossdockJobErrors
        expr: 'max by (namespace, kind, name) (increase(crossdock_job_events_total{event="errors"}[10m])) > 0'
        for: 15m
        labels: {severity: warning}
        annotations: {summary: '{{ $labels.kind }}/{{ $labels.name }} keeps meeting errors{{ with $labels.namespace }} ({{ . }}){{ end }}'}
      - alert: CrossdockJobBacklog
        expr: 'max by (namespace, kind, name) (crossdock_job_backlog) > 1000 and max by (namespace, kind, name) (deriv(crossdock_job_backlog[15m])) > 0'
        for: 15m
        labels: {severity: warning}
        annotations: {summary: 'The backlog of {{ $labels.kind }}/{{ $labels.name }} keeps growing{{ with $labels.namespace }} ({{ . }}){{ end }}'}
      - alert: CrossdockJobSkipped
        expr: 'max by (namespace, kind, name, event) (increase(crossdock_job_events_total{event=~"unmatched|gaps|sessionsLost|repliesDropped|leftAtSource|deadLettered"}[10m])) > 0'
        for: 0m
        labels: {severity: warning}
        annotations: {summary: 'Messages did not cross {{ $labels.kind }}/{{ $labels.name }}: {{ $labels.event }}{{ with $labels.namespace }} ({{ . }}){{ end }}'}
      - alert: CrossdockSlowSyncs
        expr: 'rate(crossdock_syncs_slow_total[5m]) / rate(crossdock_syncs_total[5m]) > 0.05'
        for: 10m
        labels: {severity: warning}
        annotations: {summary: 'Over 5% of the syncs on {{ $labels.instance }} take 100 ms'}
      - alert: CrossdockRefusals
        expr: 'sum by (instance, namespace, reason) (rate(crossdock_refusals_total[5m])) > 1'
        for: 10m
        labels: {severity: warning}
        annotations: {summary: '{{ $labels.instance }} refuses publishes as {{ $labels.reason }}{{ with $labels.namespace }} ({{ . }}){{ end }}'}
      - alert: CrossdockFailedLogins
        expr: 'rate(crossdock_events_total{event="logins.refused"}[5m]) > 1'
        for: 10m
        labels: {severity: warning}
        annotations: {summary: 'Logins keep failing on {{ $labels.instance }}'}
      - alert: CrossdockDefinitionsNearLimit
        expr: 'crossdock_memory_used_bytes{part="definitions"} / crossdock_memory_limit_bytes{part="definitions"} > 0.5'
        for: 10m
        labels: {severity: warning}
        annotations: {summary: '{{ $labels.instance }} will soon have no memory for new sessions, queues and retained topics'}
      - alert: CrossdockDisconnectsForMemory
        expr: 'sum by (instance) (increase(crossdock_disconnects_total{cause="memory"}[10m])) > 0'
        for: 0m
        labels: {severity: warning}
        annotations: {summary: '{{ $labels.instance }} has disconnected clients to get memory back'}
      - alert: CrossdockMemoryTight
        expr: 'sum by (instance) (rate(crossdock_gc_seconds_total[5m])) > 0.2'
        for: 10m
        labels: {severity: warning}
        annotations: {summary: '{{ $labels.instance }} spends over 20% of its time collecting garbage'}
      - alert: CrossdockObjectStoreFailing
        expr: 'crossdock_object_store_failing > 0'
        for: 5m
        labels: {severity: warning}
        annotations: {summary: '{{ $labels.instance }} cannot use the object store, so logs grow on its disk'}
      - alert: CrossdockObjectStoreBehind
        expr: 'crossdock_object_store_waiting_bytes > 1e9 and delta(crossdock_object_store_waiting_bytes[10m]) > 0'
        for: 10m
        labels: {severity: warning}
        annotations: {summary: '{{ $labels.instance }} uploads more slowly than its logs grow'}
      - alert: CrossdockStandbyBehind
        expr: 'crossdock_standby_lag_seconds > 60'
        for: 5m
        labels: {severity: warning}
        annotations: {summary: 'The copy of the standby {{ $labels.instance }} is over a minute old'}
      - alert: CrossdockCertificateExpires
        expr: 'crossdock_tls_expiry_timestamp_seconds - time() < 14 * 86400'
        for: 1h
        labels: {severity: warning}
        annotations: {summary: 'The certificate of {{ $labels.instance }} expires within 14 days'}
      - alert: CrossdockRevocationListExpires
        expr: 'crossdock_tls_crl_expiry_timestamp_seconds - time() < 4 * 3600'
        for: 5m
        labels: {severity: warning}
        annotations: {summary: 'A revocation list of {{ $labels.instance }} runs out within 4 hours'}
      - alert: CrossdockLoginSourceFailing
        expr: 'crossdock_login_source_failing == 1'
        for: 5m
        labels: {severity: warning}
        annotations: {summary: '{{ $labels.instance }} cannot use its {{ $labels.source }} server'}
