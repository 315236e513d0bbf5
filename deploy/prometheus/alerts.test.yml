# For `promtool test rules`. Series have one sample a minute. Each alert is seen both quiet and firing.
rule_files: [alerts.yml]

tests:
  - name: the whole fleet goes
    interval: 1m
    input_series:
      - series: pombo_build_info{role="worker"}
        values: 1x10 stale
    alert_rule_test:
      - {alertname: PomboAbsent, eval_time: 14m, exp_alerts: []}
      - alertname: PomboAbsent
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No Pombo process is being scraped.
              runbook: docs/monitoring.md#pomboabsent

  - name: one installation loses its workers, and another keeps them
    interval: 1m
    input_series:
      - series: pombo_build_info{namespace="live", role="ingest"}
        values: 1x20
      - series: pombo_build_info{namespace="live", role="api"}
        values: 1x20
      - series: pombo_build_info{namespace="live", role="worker"}
        values: 1x10 stale
      - series: pombo_build_info{namespace="staging", role="ingest"}
        values: 1x20
      - series: pombo_build_info{namespace="staging", role="api"}
        values: 1x20
      - series: pombo_build_info{namespace="staging", role="worker"}
        values: 1x20
    alert_rule_test:
      - {alertname: PomboRoleMissing, eval_time: 12m, exp_alerts: []}
      - alertname: PomboRoleMissing
        eval_time: 14m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: live, role: worker}
            exp_annotations:
              summary: No worker is running.
              runbook: docs/monitoring.md#pomborolemissing

  - name: one process restarts, and another stays down
    interval: 1m
    input_series:
      - series: up{job="pombo", instance="a"}
        values: 1 0 0 1x10
      - series: up{job="pombo", instance="b"}
        values: 1 0x10
      - series: up{job="other", instance="c"}
        values: 0x10
    alert_rule_test:
      - {alertname: PomboProcessDown, eval_time: 3m, exp_alerts: []}
      - alertname: PomboProcessDown
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, job: pombo, instance: b}
            exp_annotations:
              summary: The process at b does not answer.
              runbook: docs/monitoring.md#pomboprocessdown

  - name: one process loses the broker
    interval: 1m
    input_series:
      - series: pombo_dependency_up{instance="a", dependency="postgres"}
        values: 1x10
      - series: pombo_dependency_up{instance="a", dependency="rabbitmq"}
        values: 1x10
      - series: pombo_dependency_up{instance="b", dependency="rabbitmq"}
        values: 1 0 1 1 0x6
    alert_rule_test:
      - {alertname: PomboDependencyDown, eval_time: 5m, exp_alerts: []}
      - alertname: PomboDependencyDown
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, dependency: rabbitmq}
            exp_annotations:
              summary: At least one process cannot use rabbitmq.
              runbook: docs/monitoring.md#pombodependencydown

  - name: the clients' own errors do not count, and ours do
    interval: 1m
    input_series:
      - series: pombo_http_responses_total{code="2xx"}
        values: 0+60x40
      - series: pombo_http_responses_total{code="4xx"}
        values: 0+30x40
      - series: pombo_http_responses_total{code="5xx"}
        values: 0x20 10+10x19
    alert_rule_test:
      - {alertname: PomboServerErrors, eval_time: 20m, exp_alerts: []}
      - alertname: PomboServerErrors
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Pombo answers 10% of its requests with a 5xx.
              runbook: docs/monitoring.md#pomboservererrors

  - name: a short intake queue grows long, which events over HTTP do not excuse
    interval: 1m
    input_series:
      - series: pombo_intake_waiting
        values: 500x10 900x10
      - series: pombo_events_total{source="exchange"}
        values: 0+600x20
      - series: pombo_events_total{source="http"}
        values: 0+9000x20
    alert_rule_test:
      - {alertname: PomboIntakeBehind, eval_time: 10m, exp_alerts: []}
      - alertname: PomboIntakeBehind
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Ingest needs over a minute for the 900 messages that wait for it.
              runbook: docs/monitoring.md#pombointakebehind

  - name: nothing takes from the intake queue
    interval: 1m
    input_series:
      - series: pombo_intake_waiting
        values: 0x10 3x10
    alert_rule_test:
      - {alertname: PomboIntakeBehind, eval_time: 10m, exp_alerts: []}
      - alertname: PomboIntakeBehind
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Ingest needs over a minute for the 3 messages that wait for it.
              runbook: docs/monitoring.md#pombointakebehind

  - name: the workers fall behind, and no receiver is blamed
    interval: 1m
    input_series:
      - series: pombo_oldest_queued_seconds
        values: 0+60x30
      - series: pombo_oldest_due_seconds
        values: 0+60x30
    alert_rule_test:
      - {alertname: PomboWorkersBehind, eval_time: 5m, exp_alerts: []}
      - {alertname: PomboReceiverBehind, eval_time: 20m, exp_alerts: []}
      - alertname: PomboWorkersBehind
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: A delivery has waited 20m 0s for a worker to take it.
              runbook: docs/monitoring.md#pomboworkersbehind

  - name: a receiver falls behind, and the workers are not blamed
    interval: 1m
    input_series:
      - series: pombo_oldest_queued_seconds
        values: 0x30
      - series: pombo_oldest_due_seconds
        values: 0+60x30
    alert_rule_test:
      - {alertname: PomboReceiverBehind, eval_time: 10m, exp_alerts: []}
      - {alertname: PomboWorkersBehind, eval_time: 20m, exp_alerts: []}
      - alertname: PomboReceiverBehind
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: A delivery has waited 20m 0s for its receiver to have room.
              runbook: docs/monitoring.md#pomboreceiverbehind

  - name: one worker fills, and then the other
    interval: 1m
    input_series:
      - series: pombo_worker_slots{instance="a"}
        values: 100x30
      - series: pombo_worker_slots{instance="b"}
        values: 100x30
      - series: pombo_worker_slots_used{instance="a"}
        values: 90x30
      - series: pombo_worker_slots_used{instance="b"}
        values: 10x15 70x14
    alert_rule_test:
      - {alertname: PomboWorkersFull, eval_time: 15m, exp_alerts: []}
      - alertname: PomboWorkersFull
        eval_time: 27m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The workers have 80% of their slots in use.
              runbook: docs/monitoring.md#pomboworkersfull

  - name: one busy receiver fails beside forty that died long ago, and then many do
    interval: 1m
    input_series:
      - series: pombo_endpoints{state="failing"}
        values: 40 41x19 60x10
      - series: pombo_attempts_total{outcome="failure"}
        values: 0+900x30
      - series: pombo_attempts_total{outcome="success"}
        values: 0+100x30
    alert_rule_test:
      - {alertname: PomboManyReceiversFailing, eval_time: 20m, exp_alerts: []}
      - alertname: PomboManyReceiversFailing
        eval_time: 27m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Most attempts fail, and 20 more endpoints are failing, so the fault may be ours.
              runbook: docs/monitoring.md#pombomanyreceiversfailing

  - name: some receivers fail while most attempts succeed
    interval: 1m
    input_series:
      - series: pombo_endpoints{state="failing"}
        values: 0 20x20
      - series: pombo_attempts_total{outcome="failure"}
        values: 0+100x20
      - series: pombo_attempts_total{outcome="success"}
        values: 0+900x20
    alert_rule_test:
      - {alertname: PomboManyReceiversFailing, eval_time: 20m, exp_alerts: []}

  - name: one crash, and later a crash every minute
    interval: 1m
    input_series:
      - series: pombo_deliveries_recovered_total
        values: 0 500x39 510+10x40
    alert_rule_test:
      - {alertname: PomboLosingJobs, eval_time: 35m, exp_alerts: []}
      - alertname: PomboLosingJobs
        eval_time: 75m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Deliveries keep losing their job or their worker, and go out late.
              runbook: docs/monitoring.md#pombolosingjobs

  - name: two processes report the same rejected messages
    interval: 1m
    input_series:
      - series: pombo_rejected_waiting{instance="a"}
        values: 0x10 4x10
      - series: pombo_rejected_waiting{instance="b"}
        values: 0x10 4x10
    alert_rule_test:
      - {alertname: PomboMessagesRejected, eval_time: 10m, exp_alerts: []}
      - alertname: PomboMessagesRejected
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: There are 4 messages that could not become events.
              runbook: docs/monitoring.md#pombomessagesrejected

  - name: a pause is forgotten
    interval: 1m
    input_series:
      - series: pombo_fleet_paused
        values: 0 1x70
    alert_rule_test:
      - {alertname: PomboLeftPaused, eval_time: 55m, exp_alerts: []}
      - alertname: PomboLeftPaused
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Every delivery has been paused for over an hour.
              runbook: docs/monitoring.md#pomboleftpaused

  - name: Postgres fills up
    interval: 1m
    input_series:
      - series: pombo_writes_refused_total
        values: 0x10 1+5x10
    alert_rule_test:
      - {alertname: PomboWritesRefused, eval_time: 10m, exp_alerts: []}
      - alertname: PomboWritesRefused
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Postgres refuses writes, as when it is read-only or its disk is full.
              runbook: docs/monitoring.md#pombowritesrefused

  - name: the resolver fails once, and later for good
    interval: 1m
    input_series:
      - series: pombo_sends_put_off_total{fault="dns"}
        values: 0 3x8 4+5x10
    alert_rule_test:
      - {alertname: PomboSendsPutOff, eval_time: 9m, exp_alerts: []}
      - {alertname: PomboPacksUnreadable, eval_time: 17m, exp_alerts: []}
      - alertname: PomboSendsPutOff
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: critical, fault: dns}
            exp_annotations:
              summary: Workers cannot send, through a fault on our side (dns).
              runbook: docs/monitoring.md#pombosendsputoff

  - name: the bucket fails once, and later for good, and the network is not blamed
    interval: 1m
    input_series:
      - series: pombo_sends_put_off_total{fault="pack"}
        values: 0 3x8 4+5x10
    alert_rule_test:
      - {alertname: PomboPacksUnreadable, eval_time: 9m, exp_alerts: []}
      - {alertname: PomboSendsPutOff, eval_time: 17m, exp_alerts: []}
      - alertname: PomboPacksUnreadable
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Deliveries wait because the packs that hold their events cannot be read.
              runbook: docs/monitoring.md#pombopacksunreadable

  - name: a clock falls five minutes behind
    interval: 1m
    input_series:
      - series: pombo_clock_skew_seconds{instance="a"}
        values: 0.5x9 -300x10
    alert_rule_test:
      - {alertname: PomboClockSkew, eval_time: 9m, exp_alerts: []}
      - alertname: PomboClockSkew
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: The clocks of a and of the database differ.
              runbook: docs/monitoring.md#pomboclockskew

  - name: the retention stops being applied
    interval: 1m
    input_series:
      - series: pombo_retention_overdue_seconds
        values: 0+60x70
    alert_rule_test:
      - {alertname: PomboRetentionBehind, eval_time: 60m, exp_alerts: []}
      - alertname: PomboRetentionBehind
        eval_time: 68m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Events are over an hour past their retention.
              runbook: docs/monitoring.md#pomboretentionbehind

  - name: packing stops
    interval: 1m
    input_series:
      - series: pombo_packing_overdue_seconds{instance="a"}
        values: 0+60x70
      - series: pombo_packing_overdue_seconds{instance="b"}
        values: 0+60x70
    alert_rule_test:
      - {alertname: PomboPackingBehind, eval_time: 60m, exp_alerts: []}
      - alertname: PomboPackingBehind
        eval_time: 68m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Events should have been packed over an hour ago.
              runbook: docs/monitoring.md#pombopackingbehind

  - name: an erasure does not reach the bucket
    interval: 1m
    input_series:
      - series: pombo_erasure_overdue_seconds{instance="a"}
        values: 0+60x70
      - series: pombo_erasure_overdue_seconds{instance="b"}
        values: 0+60x70
    alert_rule_test:
      - {alertname: PomboErasureBehind, eval_time: 60m, exp_alerts: []}
      - alertname: PomboErasureBehind
        eval_time: 68m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Data that was erased over an hour ago is still in a pack.
              runbook: docs/monitoring.md#pomboerasurebehind

  - name: one mail server is down, and another refuses a few addresses and then many
    interval: 1m
    input_series:
      - series: pombo_mail_overdue_seconds{namespace="down"}
        values: 0+60x30
      - series: pombo_mail_refused_addresses{namespace="refusing"}
        values: 2x15 50x15
    alert_rule_test:
      - {alertname: PomboMailBehind, eval_time: 15m, exp_alerts: []}
      - alertname: PomboMailBehind
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: down}
            exp_annotations:
              summary: Mail to customers is not getting out.
              runbook: docs/monitoring.md#pombomailbehind
          - exp_labels: {severity: warning, namespace: refusing}
            exp_annotations:
              summary: Mail to customers is not getting out.
              runbook: docs/monitoring.md#pombomailbehind

  - name: an outbox cannot be read
    interval: 1m
    input_series:
      - series: pombo_source_failures_total{source="orders"}
        values: 0 0 1x12 2+5x20
    alert_rule_test:
      - {alertname: PomboSourceUnreadable, eval_time: 14m, exp_alerts: []}
      - alertname: PomboSourceUnreadable
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, source: orders}
            exp_annotations:
              summary: A source cannot be read.
              runbook: docs/monitoring.md#pombosourceunreadable

  - name: a source is removed
    interval: 1m
    input_series:
      - series: pombo_leftover_waiting
        values: 0x5 1+1x20
    alert_rule_test:
      - {alertname: PomboLeftoverQueue, eval_time: 10m, exp_alerts: []}
      - alertname: PomboLeftoverQueue
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Messages gather in the queue of a source that was removed.
              runbook: docs/monitoring.md#pomboleftoverqueue
