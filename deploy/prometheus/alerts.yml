# Every process reports the fleet-wide gauges, so they are read with `max`. The label `namespace` keeps the
# installations of one Kubernetes cluster apart, and may be absent.
groups:
  - name: pombo
    rules:
      - alert: PomboAbsent
        expr: absent(pombo_build_info)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No Pombo process is being scraped.
          runbook: docs/monitoring.md#pomboabsent

      - alert: PomboRoleMissing
        expr: |
          (
            label_replace(group by (namespace) (pombo_build_info), "role", "ingest", "", "")
            or label_replace(group by (namespace) (pombo_build_info), "role", "api", "", "")
            or label_replace(group by (namespace) (pombo_build_info), "role", "worker", "", "")
          ) unless on (namespace, role) pombo_build_info
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No {{ $labels.role }} is running.
          runbook: docs/monitoring.md#pomborolemissing

      - alert: PomboProcessDown
        expr: up{job="pombo"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The process at {{ $labels.instance }} does not answer.
          runbook: docs/monitoring.md#pomboprocessdown

      - alert: PomboDependencyDown
        expr: min by (namespace, dependency) (pombo_dependency_up) == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: At least one process cannot use {{ $labels.dependency }}.
          runbook: docs/monitoring.md#pombodependencydown

      - alert: PomboServerErrors
        expr: |
          sum by (namespace) (rate(pombo_http_responses_total{code="5xx"}[5m]))
            / sum by (namespace) (rate(pombo_http_responses_total[5m])) > 0.01
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: Pombo answers {{ $value | humanizePercentage }} of its requests with a 5xx.
          runbook: docs/monitoring.md#pomboservererrors

      - alert: PomboIntakeBehind
        expr: |
          max by (namespace) (pombo_intake_waiting) > 0
          unless max by (namespace) (pombo_intake_waiting)
            < 60 * sum by (namespace) (rate(pombo_events_total{source!~"http|inbound|notice"}[5m]))
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Ingest needs over a minute for the {{ $value | humanize }} messages that wait for it.
          runbook: docs/monitoring.md#pombointakebehind

      - alert: PomboWorkersBehind
        expr: max by (namespace) (pombo_oldest_queued_seconds) > 60
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A delivery has waited {{ $value | humanizeDuration }} for a worker to take it.
          runbook: docs/monitoring.md#pomboworkersbehind

      - alert: PomboWorkersFull
        # One tenant can take four fifths of the slots, so the mark is below that.
        expr: sum by (namespace) (pombo_worker_slots_used) / sum by (namespace) (pombo_worker_slots) > 0.7
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The workers have {{ $value | humanizePercentage }} of their slots in use.
          runbook: docs/monitoring.md#pomboworkersfull

      - alert: PomboReceiverBehind
        expr: |
          max by (namespace) (pombo_oldest_due_seconds) > 600
          unless max by (namespace) (pombo_oldest_queued_seconds) > 60
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A delivery has waited {{ $value | humanizeDuration }} for its receiver to have room.
          runbook: docs/monitoring.md#pomboreceiverbehind

      - alert: PomboManyReceiversFailing
        # Neither one busy receiver nor those that died long ago can set this off.
        expr: |
          max by (namespace) (pombo_endpoints{state="failing"})
            - min by (namespace) (min_over_time(pombo_endpoints{state="failing"}[6h])) >= 5
          and sum by (namespace) (rate(pombo_attempts_total{outcome="failure"}[5m]))
            / sum by (namespace) (rate(pombo_attempts_total[5m])) > 0.5
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Most attempts fail, and {{ $value }} more endpoints are failing, so the fault may be ours.
          runbook: docs/monitoring.md#pombomanyreceiversfailing

      - alert: PomboLosingJobs
        # One crash or broker restart leaves the window before this fires.
        expr: sum by (namespace) (increase(pombo_deliveries_recovered_total[10m])) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Deliveries keep losing their job or their worker, and go out late.
          runbook: docs/monitoring.md#pombolosingjobs

      - alert: PomboMessagesRejected
        expr: max by (namespace) (pombo_rejected_waiting) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: There are {{ $value | humanize }} messages that could not become events.
          runbook: docs/monitoring.md#pombomessagesrejected

      - alert: PomboLeftPaused
        expr: max by (namespace) (pombo_fleet_paused) == 1
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: Every delivery has been paused for over an hour.
          runbook: docs/monitoring.md#pomboleftpaused

      - alert: PomboWritesRefused
        expr: sum by (namespace) (increase(pombo_writes_refused_total[5m])) > 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: Postgres refuses writes, as when it is read-only or its disk is full.
          runbook: docs/monitoring.md#pombowritesrefused

      - alert: PomboSendsPutOff
        expr: sum by (namespace, fault) (increase(pombo_sends_put_off_total{fault!="pack"}[2m])) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Workers cannot send, through a fault on our side ({{ $labels.fault }}).
          runbook: docs/monitoring.md#pombosendsputoff

      - alert: PomboPacksUnreadable
        expr: sum by (namespace) (increase(pombo_sends_put_off_total{fault="pack"}[2m])) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Deliveries wait because the packs that hold their events cannot be read.
          runbook: docs/monitoring.md#pombopacksunreadable

      - alert: PomboClockSkew
        expr: abs(pombo_clock_skew_seconds) > 5
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The clocks of {{ $labels.instance }} and of the database differ.
          runbook: docs/monitoring.md#pomboclockskew

      - alert: PomboRetentionBehind
        expr: max by (namespace) (pombo_retention_overdue_seconds) > 3600
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Events are over an hour past their retention.
          runbook: docs/monitoring.md#pomboretentionbehind

      - alert: PomboPackingBehind
        expr: max by (namespace) (pombo_packing_overdue_seconds) > 3600
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Events should have been packed over an hour ago.
          runbook: docs/monitoring.md#pombopackingbehind

      - alert: PomboErasureBehind
        expr: max by (namespace) (pombo_erasure_overdue_seconds) > 3600
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Data that was erased over an hour ago is still in a pack.
          runbook: docs/monitoring.md#pomboerasurebehind

      - alert: PomboMailBehind
        expr: >-
          max by (namespace) (pombo_mail_overdue_seconds) > 900
          or max by (namespace) (pombo_mail_refused_addresses) > 10
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Mail to customers is not getting out.
          runbook: docs/monitoring.md#pombomailbehind

      - alert: PomboSourceUnreadable
        expr: sum by (namespace, source) (increase(pombo_source_failures_total[3m])) > 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: A source cannot be read.
          runbook: docs/monitoring.md#pombosourceunreadable

      - alert: PomboLeftoverQueue
        expr: max by (namespace) (pombo_leftover_waiting) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Messages gather in the queue of a source that was removed.
          runbook: docs/monitoring.md#pomboleftoverqueue
