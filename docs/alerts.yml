# Prometheus rules for the metrics of `netsuit changes --prometheus`, or of a network on the server.
# List this file under `rule_files`. The label `network` comes from the server, or `--network`.
groups:
  - name: netsuit
    rules:
      # There is no `for`, as netsuit's `--for` counts snapshots, which are what brings news.
      # A fault keeps its id while its kind and hosts change, so those are not labels.
      # A failed scrape does not end a fault.
      - alert: NetsuitFault
        expr: |
          group by (job, instance, network, id) (
            netsuit_fault
            or (ALERTS{alertname="NetsuitFault"} and on (job, instance) up == 0)
          )
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $fault := printf "{job=%q,instance=%q,network=%q,id=%q}" $labels.job $labels.instance $labels.network $labels.id -}}
            {{ with print "netsuit_fault" $fault | query -}}
              {{ . | first | label "kind" }}
              {{- with . | first | label "hosts" }}: {{ . }}{{ end }}
              {{- with . | first | label "direction" }} ({{ . }}){{ end }}
              {{- with print "netsuit_fault_change_seconds" $fault " > 0" | query }}, by {{ . | first | value | humanizeDuration }}{{ end }}
              {{- with print "netsuit_fault_loss_ratio" $fault " > 0" | query }}, {{ . | first | value | humanizePercentage }} lost{{ end }}
            {{- else -}}
              The fault held when {{ $labels.instance }} was last scraped.
            {{- end }}
          description: >-
            It holds until it is mended, or accepted: on the network's page, or with
            `netsuit changes --accept {{ $labels.id }}`.

      # For nightly measurements. One that has only a date counts from midnight, so it can look
      # two days old before the next is due. Lower the limit if you measure more often.
      - alert: NetsuitMeasurementsStale
        expr: time() - netsuit_last_snapshot_timestamp_seconds > 50 * 3600
        labels:
          severity: warning
        annotations:
          summary: The latest snapshot is {{ $value | humanizeDuration }} old.
          description: New faults go unseen. Check the job that measures and runs netsuit.

      # Either one source of metrics went missing in the last day, or there is none at all.
      - alert: NetsuitMetricsAbsent
        expr: |
          group by (job, instance, network) (last_over_time(netsuit_faults[1d]) unless netsuit_faults)
          or absent_over_time(netsuit_faults[1d])
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Prometheus gets no metrics from netsuit{{ with $labels.instance }} at {{ . }}{{ end }}.
          description: Check the scrape, and that node_exporter can read the file of `--prometheus`.
