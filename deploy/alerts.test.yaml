# Shows that each alert fires, and stays quiet when it should: promtool test rules alerts.test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a node that does not answer, and one that is not ready
    interval: 1m
    input_series:
      - series: 'up{job="crossdock", instance="a"}'
        values: '1x4 0x5'
      - series: 'up{job="other", instance="c"}'
        values: '0x10'
      - series: 'crossdock_ready{instance="b"}'
        values: '1x4 0x5'
    alert_rule_test:
      - {alertname: CrossdockDown, eval_time: 5m, exp_alerts: []}
      - alertname: CrossdockDown
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, job: crossdock, instance: a}
            exp_annotations: {summary: 'a is not serving'}
          - exp_labels: {severity: critical, instance: b}
            exp_annotations: {summary: 'b is not serving'}
  - name: a restart is quiet, and a node that stays away is not
    interval: 1m
    input_series:
      - series: 'crossdock_nodes{job="crossdock", instance="a"}'
        values: '3 2 2 3 3 2x5 3'
      - series: 'crossdock_nodes_expected{job="crossdock", instance="a"}'
        values: '3x11'
    alert_rule_test:
      - {alertname: CrossdockNodeLost, eval_time: 2m, exp_alerts: []}
      - alertname: CrossdockNodeLost
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, job: crossdock}
            exp_annotations: {summary: 'The cluster lacks 1 of its nodes'}
      - {alertname: CrossdockNodeLost, eval_time: 11m, exp_alerts: []}
  - name: a node that is cut off is quiet, and a shard for which no node sees a leader is not
    interval: 1m
    input_series:
      - series: 'crossdock_shard_leader{job="crossdock", instance="a", shard="shard-1"}'
        values: '2 0x9'
      - series: 'crossdock_shard_leader{job="crossdock", instance="b", shard="shard-1"}'
        values: '2x4 0x5'
    alert_rule_test:
      - {alertname: CrossdockShardAway, eval_time: 4m, exp_alerts: []}
      - alertname: CrossdockShardAway
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, job: crossdock, shard: shard-1}
            exp_annotations: {summary: 'shard-1 has no leader, so nothing on it is served'}
  - name: a replica that stays behind leaves a cluster no spare, which a single node never has
    interval: 1m
    input_series:
      - series: 'crossdock_shard_caught_up{job="crossdock", instance="a", shard="shard-1", replica="3"}'
        values: '1 0 0 1 1 0x20'
      - series: 'crossdock_failures_tolerated{job="crossdock", instance="a"}'
        values: '1 0 0 1 1 0x20'
      - series: 'crossdock_nodes_expected{job="crossdock", instance="a"}'
        values: '3x25'
      - series: 'crossdock_failures_tolerated{job="alone", instance="b"}'
        values: '0x25'
      - series: 'crossdock_nodes_expected{job="alone", instance="b"}'
        values: '1x25'
    alert_rule_test:
      - {alertname: CrossdockReplicaBehind, eval_time: 18m, exp_alerts: []}
      - alertname: CrossdockReplicaBehind
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: warning, job: crossdock, shard: shard-1, replica: '3'}
            exp_annotations: {summary: 'The replica of shard-1 on node 3 is not caught up'}
      - {alertname: CrossdockNoSpareReplica, eval_time: 13m, exp_alerts: []}
      - alertname: CrossdockNoSpareReplica
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, job: crossdock}
            exp_annotations: {summary: 'The cluster cannot take another failure'}
  - name: a disk that fills
    interval: 1m
    input_series:
      - series: 'crossdock_disk_free_bytes{instance="a"}'
        values: '20x9 10x10'
      - series: 'crossdock_disk_size_bytes{instance="a"}'
        values: '100x20'
    alert_rule_test:
      - {alertname: CrossdockDiskLow, eval_time: 9m, exp_alerts: []}
      - alertname: CrossdockDiskLow
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: 'a has under 15% of its disk free'}
  - name: publishers that wait for a moment, and then for long
    interval: 1m
    input_series:
      - series: 'crossdock_publishers_held{instance="a"}'
        values: '0 1 1 0 1x5'
    alert_rule_test:
      - {alertname: CrossdockPublishersHeld, eval_time: 2m, exp_alerts: []}
      - alertname: CrossdockPublishersHeld
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: 'Publishers wait for room on a'}
  - name: old messages, except where they are meant to lie
    interval: 1m
    input_series:
      - series: 'crossdock_queue_oldest_age_seconds{queue="jobs"}'
        values: '0+60x30'
      - series: 'crossdock_queue_oldest_age_seconds{queue="dead-letters"}'
        values: '0+60x30'
      - series: 'crossdock_queue_oldest_age_seconds{queue="(clients)"}'
        values: '0+60x30'
      - series: 'crossdock_queue_oldest_age_seconds{queue="abandoned.mqtt.a.7"}'
        values: '0+60x30'
    alert_rule_test:
      - {alertname: CrossdockOldMessages, eval_time: 15m, exp_alerts: []}
      - alertname: CrossdockOldMessages
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, queue: jobs}
            exp_annotations: {summary: 'A message has waited over 15 minutes in jobs'}
  - name: a large backlog that grows, one that shrinks, and a small one
    interval: 1m
    input_series:
      - series: 'crossdock_queue_messages{queue="grows", state="ready"}'
        values: '200000+1000x30'
      - series: 'crossdock_queue_messages{queue="shrinks", state="ready"}'
        values: '900000-1000x30'
      - series: 'crossdock_queue_messages{queue="small", state="ready"}'
        values: '0+10x30'
    alert_rule_test:
      - {alertname: CrossdockBacklogGrows, eval_time: 10m, exp_alerts: []}
      - alertname: CrossdockBacklogGrows
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, queue: grows}
            exp_annotations: {summary: 'The backlog of grows keeps growing'}
  - name: a session that nears its share of the disk
    interval: 1m
    input_series:
      - series: 'crossdock_queue_share_used{queue="(clients)"}'
        values: '0.5x9 0.8x10'
      - series: 'crossdock_queue_share_used{queue="abandoned.mqtt.a.7"}'
        values: '1x20'
    alert_rule_test:
      - {alertname: CrossdockQueueNearShare, eval_time: 9m, exp_alerts: []}
      - alertname: CrossdockQueueNearShare
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, queue: (clients)}
            exp_annotations: {summary: '(clients) will soon hold its publishers back'}
  - name: an abandoned backlog, until it is emptied
    interval: 1m
    input_series:
      - series: 'crossdock_abandoned_messages{job="crossdock", instance="a"}'
        values: '0 0 500 500 0'
      - series: 'crossdock_abandoned_messages{job="crossdock", instance="b"}'
        values: '0 0 500 500 0'
    alert_rule_test:
      - {alertname: CrossdockSessionAbandoned, eval_time: 1m, exp_alerts: []}
      - alertname: CrossdockSessionAbandoned
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, job: crossdock}
            exp_annotations: {summary: 'An abandoned session has ended, and its messages wait in a queue named abandoned.*'}
      - {alertname: CrossdockSessionAbandoned, eval_time: 4m, exp_alerts: []}
  - name: one dropped message in a queue with a series of its own
    interval: 1m
    input_series:
      - series: 'crossdock_queue_removed_total{queue="jobs", how="dropped", instance="a"}'
        values: '0x4 1x15'
      - series: 'crossdock_queue_removed_total{queue="jobs", how="dropped", instance="b"}'
        values: '0x4 1x15'
      - series: 'crossdock_messages_discarded_total{cause="dropped", instance="a"}'
        values: '0x4 1x15'
    alert_rule_test:
      - {alertname: CrossdockMessagesDropped, eval_time: 4m, exp_alerts: []}
      - alertname: CrossdockMessagesDropped
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, queue: jobs}
            exp_annotations: {summary: 'Messages were dropped from jobs'}
      - {alertname: CrossdockMessagesDropped, eval_time: 20m, exp_alerts: []}
  - name: one dropped message in a queue without, where sums that fall are no news
    interval: 1m
    input_series:
      - series: 'crossdock_queue_removed_total{queue="(clients)", how="dropped"}'
        values: '9 9 5x10'
      - series: 'crossdock_messages_discarded_total{cause="deleted"}'
        values: '0+1x12'
      - series: 'crossdock_messages_discarded_total{cause="unused_queue"}'
        values: '0x4 1x7'
    alert_rule_test:
      - {alertname: CrossdockMessagesDropped, eval_time: 4m, exp_alerts: []}
      - alertname: CrossdockMessagesDropped
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: 'Messages were dropped from a queue that the log names'}
  - name: one expired message in a queue with a series of its own
    interval: 1m
    input_series:
      - series: 'crossdock_queue_removed_total{queue="jobs", how="expired", instance="a"}'
        values: '0x4 1x15'
      - series: 'crossdock_queue_removed_total{queue="jobs", how="expired", instance="b"}'
        values: '0x4 1x15'
      - series: 'crossdock_messages_discarded_total{cause="expired", instance="a"}'
        values: '0x4 1x15'
    alert_rule_test:
      - {alertname: CrossdockMessagesExpired, eval_time: 4m, exp_alerts: []}
      - alertname: CrossdockMessagesExpired
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, queue: jobs}
            exp_annotations: {summary: 'Messages expired in jobs'}
      - {alertname: CrossdockMessagesExpired, eval_time: 20m, exp_alerts: []}
  - name: one expired message in a queue without, where sums that fall are no news
    interval: 1m
    input_series:
      - series: 'crossdock_queue_removed_total{queue="(clients)", how="expired"}'
        values: '9 9 5x10'
      - series: 'crossdock_messages_discarded_total{cause="deleted"}'
        values: '0+1x12'
      - series: 'crossdock_messages_discarded_total{cause="expired"}'
        values: '0x4 1x7'
    alert_rule_test:
      - {alertname: CrossdockMessagesExpired, eval_time: 4m, exp_alerts: []}
      - alertname: CrossdockMessagesExpired
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: 'Messages expired in a queue that the log names'}
  - name: a subscriber that falls behind
    interval: 1m
    input_series:
      - series: 'crossdock_events_total{instance="a", event="mqtt.dropped.slowClient"}'
        values: '0x4 1x15'
      - series: 'crossdock_events_total{instance="a", event="logins.accepted"}'
        values: '0+1x20'
    alert_rule_test:
      - {alertname: CrossdockDeliveriesDropped, eval_time: 4m, exp_alerts: []}
      - alertname: CrossdockDeliveriesDropped
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, event: mqtt.dropped.slowClient}
            exp_annotations: {summary: 'Subscribers of a miss messages: mqtt.dropped.slowClient'}
      - {alertname: CrossdockDeliveriesDropped, eval_time: 20m, exp_alerts: []}
  - name: one dead letter
    interval: 1m
    input_series:
      - series: 'crossdock_queue_removed_total{queue="jobs", how="dead_lettered"}'
        values: '0x4 1x15'
    alert_rule_test:
      - {alertname: CrossdockDeadLetters, eval_time: 4m, exp_alerts: []}
      - alertname: CrossdockDeadLetters
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, queue: jobs}
            exp_annotations: {summary: 'jobs is dead-lettering messages'}
      - {alertname: CrossdockDeadLetters, eval_time: 20m, exp_alerts: []}
  - name: a group that falls behind, and one that catches up
    interval: 1m
    input_series:
      - series: 'crossdock_group_lag{log="sales", group="slow"}'
        values: '200000+1000x30'
      - series: 'crossdock_group_lag{log="sales", group="fast"}'
        values: '900000-1000x30'
    alert_rule_test:
      - {alertname: CrossdockGroupLag, eval_time: 10m, exp_alerts: []}
      - alertname: CrossdockGroupLag
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, log: sales, group: slow}
            exp_annotations: {summary: 'slow is falling behind in sales'}
  - name: a group that retention passes, although it then goes on
    interval: 1m
    input_series:
      - series: 'crossdock_group_missed{log="sales", group="slow"}'
        values: '0x4 70 0x15'
    alert_rule_test:
      - {alertname: CrossdockGroupMissedRecords, eval_time: 4m, exp_alerts: []}
      - alertname: CrossdockGroupMissedRecords
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, log: sales, group: slow}
            exp_annotations: {summary: 'Retention has passed slow in sales'}
      - {alertname: CrossdockGroupMissedRecords, eval_time: 20m, exp_alerts: []}
  - name: a slow disk and a good one
    interval: 1m
    input_series:
      - series: 'crossdock_syncs_slow_total{instance="a"}'
        values: '0+10x20'
      - series: 'crossdock_syncs_slow_total{instance="b"}'
        values: '0+1x20'
      - series: 'crossdock_syncs_total{instance="a"}'
        values: '0+100x20'
      - series: 'crossdock_syncs_total{instance="b"}'
        values: '0+100x20'
    alert_rule_test:
      - {alertname: CrossdockSlowSyncs, eval_time: 5m, exp_alerts: []}
      - alertname: CrossdockSlowSyncs
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: 'Over 5% of the syncs on a take 100 ms'}
  - name: many refusals and a few
    interval: 1m
    input_series:
      - series: 'crossdock_refusals_total{instance="a", reason="full"}'
        values: '0+120x20'
      - series: 'crossdock_refusals_total{instance="a", reason="invalid"}'
        values: '0+5x20'
    alert_rule_test:
      - {alertname: CrossdockRefusals, eval_time: 5m, exp_alerts: []}
      - alertname: CrossdockRefusals
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, reason: full}
            exp_annotations: {summary: 'a refuses publishes as full'}
  - name: many failed logins and a few
    interval: 1m
    input_series:
      - series: 'crossdock_events_total{instance="a", event="logins.refused"}'
        values: '0+120x20'
      - series: 'crossdock_events_total{instance="b", event="logins.refused"}'
        values: '0+5x20'
    alert_rule_test:
      - {alertname: CrossdockFailedLogins, eval_time: 5m, exp_alerts: []}
      - alertname: CrossdockFailedLogins
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, event: logins.refused}
            exp_annotations: {summary: 'Logins keep failing on a'}
  - name: definitions that fill most of their memory, beside output that does
    interval: 1m
    input_series:
      - series: 'crossdock_memory_used_bytes{instance="a",part="definitions"}'
        values: '60x20'
      - series: 'crossdock_memory_limit_bytes{instance="a",part="definitions"}'
        values: '100x20'
      - series: 'crossdock_memory_used_bytes{instance="b",part="output"}'
        values: '60x20'
      - series: 'crossdock_memory_limit_bytes{instance="b",part="output"}'
        values: '100x20'
    alert_rule_test:
      - {alertname: CrossdockDefinitionsNearLimit, eval_time: 5m, exp_alerts: []}
      - alertname: CrossdockDefinitionsNearLimit
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, part: definitions}
            exp_annotations: {summary: 'a will soon have no memory for new sessions, queues and retained topics'}
  - name: a disconnect for memory, beside those that clients chose
    interval: 1m
    input_series:
      - series: 'crossdock_disconnects_total{instance="a",cause="memory"}'
        values: '0x5 1x5'
      - series: 'crossdock_disconnects_total{instance="b",cause="client"}'
        values: '0+5x10'
    alert_rule_test:
      - {alertname: CrossdockDisconnectsForMemory, eval_time: 4m, exp_alerts: []}
      - alertname: CrossdockDisconnectsForMemory
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: 'a has disconnected clients to get memory back'}
  - name: a node that mostly collects garbage, and one that does not
    interval: 1m
    input_series:
      - series: 'crossdock_gc_seconds_total{instance="a"}'
        values: '0+30x20'
      - series: 'crossdock_gc_seconds_total{instance="b"}'
        values: '0+1x20'
    alert_rule_test:
      - {alertname: CrossdockMemoryTight, eval_time: 5m, exp_alerts: []}
      - alertname: CrossdockMemoryTight
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: 'a spends over 20% of its time collecting garbage'}
  - name: a certificate with ten days left, and one with a hundred
    interval: 1m
    input_series:
      - series: 'crossdock_tls_expiry_timestamp_seconds{instance="a"}'
        values: '864000x70'
      - series: 'crossdock_tls_expiry_timestamp_seconds{instance="b"}'
        values: '8640000x70'
    alert_rule_test:
      - {alertname: CrossdockCertificateExpires, eval_time: 30m, exp_alerts: []}
      - alertname: CrossdockCertificateExpires
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: 'The certificate of a expires within 14 days'}
  - name: a revocation list with an hour left and a directory that fails, beside a node with neither
    interval: 1m
    input_series:
      - series: 'crossdock_tls_crl_expiry_timestamp_seconds{instance="a"}'
        values: '3600x10'
      - series: 'crossdock_tls_crl_expiry_timestamp_seconds{instance="b"}'
        values: '86400x10'
      - series: 'crossdock_login_source_failing{instance="a", source="ldap"}'
        values: '1x10'
      - series: 'crossdock_login_source_failing{instance="b", source="ldap"}'
        values: '1 1 0x8'
    alert_rule_test:
      - {alertname: CrossdockRevocationListExpires, eval_time: 2m, exp_alerts: []}
      - alertname: CrossdockRevocationListExpires
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: 'A revocation list of a runs out within 4 hours'}
      - {alertname: CrossdockLoginSourceFailing, eval_time: 2m, exp_alerts: []}
      - alertname: CrossdockLoginSourceFailing
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, source: ldap}
            exp_annotations: {summary: 'a cannot use its ldap server'}
  - name: a bridge that is stuck, beside one that is paused and one that is only slowed
    interval: 1m
    input_series:
      - series: 'crossdock_job_state{kind="bridges", name="stuck", state="running"}'
        values: '1x5 0x15'
      - series: 'crossdock_job_state{kind="bridges", name="stuck", state="idle"}'
        values: '0x21'
      - series: 'crossdock_job_events_total{kind="bridges", name="stuck", event="messages"}'
        values: '0+1x5 5x15'
      - series: 'crossdock_job_state{kind="bridges", name="paused", state="running"}'
        values: '0x21'
      - series: 'crossdock_job_state{kind="bridges", name="paused", state="idle"}'
        values: '1x21'
      - series: 'crossdock_job_state{kind="bridges", name="slowed", state="running"}'
        values: '0x21'
      - series: 'crossdock_job_state{kind="bridges", name="slowed", state="idle"}'
        values: '0x21'
      - series: 'crossdock_job_events_total{kind="bridges", name="slowed", event="messages"}'
        values: '0+10x21'
    alert_rule_test:
      - {alertname: CrossdockJobStuck, eval_time: 7m, exp_alerts: []}
      - alertname: CrossdockJobStuck
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, kind: bridges, name: stuck}
            exp_annotations: {summary: 'bridges/stuck cannot move messages'}
  - name: a webhook whose errors go on, beside one that had a single error
    interval: 1m
    input_series:
      - series: 'crossdock_job_events_total{kind="webhooks", name="often", event="errors"}'
        values: '0+1x30'
      - series: 'crossdock_job_events_total{kind="webhooks", name="once", event="errors"}'
        values: '0 1x30'
    alert_rule_test:
      - {alertname: CrossdockJobErrors, eval_time: 10m, exp_alerts: []}
      - alertname: CrossdockJobErrors
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, kind: webhooks, name: often}
            exp_annotations: {summary: 'webhooks/often keeps meeting errors'}
  - name: a backlog that grows, beside one that drains
    interval: 1m
    input_series:
      - series: 'crossdock_job_backlog{kind="bridges", name="grows"}'
        values: '0+500x30'
      - series: 'crossdock_job_backlog{kind="bridges", name="drains"}'
        values: '90000-500x30'
    alert_rule_test:
      - {alertname: CrossdockJobBacklog, eval_time: 10m, exp_alerts: []}
      - alertname: CrossdockJobBacklog
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, kind: bridges, name: grows}
            exp_annotations: {summary: 'The backlog of bridges/grows keeps growing'}
  - name: a bridge whose session was lost, and whose repeats are no loss
    interval: 1m
    input_series:
      - series: 'crossdock_job_events_total{kind="bridges", name="site", event="sessionsLost"}'
        values: '0x5 1x5'
      - series: 'crossdock_job_events_total{kind="bridges", name="site", event="repeats"}'
        values: '0+1x11'
    alert_rule_test:
      - {alertname: CrossdockJobSkipped, eval_time: 4m, exp_alerts: []}
      - alertname: CrossdockJobSkipped
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, kind: bridges, name: site, event: sessionsLost}
            exp_annotations: {summary: 'Messages did not cross bridges/site: sessionsLost'}
  - name: namespaces that share names are judged apart, and named
    interval: 1m
    input_series:
      - series: 'crossdock_queue_messages{queue="orders", state="ready"}'
        values: '900000-1000x30'
      - series: 'crossdock_queue_messages{namespace="erp", queue="orders", state="ready"}'
        values: '0+10x30'
      - series: 'crossdock_queue_messages{namespace="shop", queue="orders", state="ready"}'
        values: '200000+1000x30'
      - series: 'crossdock_queue_removed_total{queue="orders", how="dropped"}'
        values: '0+1x30'
      - series: 'crossdock_messages_discarded_total{namespace="shop", cause="dropped"}'
        values: '0+1x30'
      - series: 'crossdock_namespace_disk_bytes{job="crossdock", namespace="shop"}'
        values: '70x10 90x20'
      - series: 'crossdock_namespace_disk_limit_bytes{job="crossdock", namespace="shop"}'
        values: '100x30'
      - series: 'crossdock_namespace_disk_bytes{job="crossdock"}'
        values: '500x30'
      - series: 'crossdock_namespace_disk_limit_bytes{job="crossdock"}'
        values: '0x30'
    alert_rule_test:
      - alertname: CrossdockBacklogGrows
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, queue: orders}
            exp_annotations: {summary: 'The backlog of orders keeps growing (shop)'}
      - alertname: CrossdockMessagesDropped
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, queue: orders}
            exp_annotations: {summary: 'Messages were dropped from orders'}
          - exp_labels: {severity: warning, namespace: shop}
            exp_annotations: {summary: 'Messages were dropped from a queue that the log names (shop)'}
      - {alertname: CrossdockNamespaceNearQuota, eval_time: 10m, exp_alerts: []}
      - alertname: CrossdockNamespaceNearQuota
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, job: crossdock, namespace: shop}
            exp_annotations: {summary: 'The namespace shop will soon hold its publishers back'}
  - interval: 1m
    input_series:
      - series: 'crossdock_object_store_failing{instance="a"}'
        values: '0x10 2x20'
      - series: 'crossdock_object_store_waiting_bytes{instance="a"}'
        values: '0+100000000x30'
    alert_rule_test:
      - {alertname: CrossdockObjectStoreFailing, eval_time: 10m, exp_alerts: []}
      - {alertname: CrossdockObjectStoreBehind, eval_time: 10m, exp_alerts: []}
      - alertname: CrossdockObjectStoreFailing
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: 'a cannot use the object store, so logs grow on its disk'}
      - alertname: CrossdockObjectStoreBehind
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: 'a uploads more slowly than its logs grow'}
  - interval: 1m
    input_series:
      - series: 'crossdock_standby_lag_seconds{instance="b"}'
        values: '1x10 61+60x20'
    alert_rule_test:
      - {alertname: CrossdockStandbyBehind, eval_time: 10m, exp_alerts: []}
      - alertname: CrossdockStandbyBehind
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, instance: b}
            exp_annotations: {summary: 'The copy of the standby b is over a minute old'}
