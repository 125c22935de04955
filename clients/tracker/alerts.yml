# Prometheus alert rules for the fleet's health. List this file under `rule_files`, and scrape every tracker.
#
# The trackers count the last five minutes themselves. increase() over a counter would miss whatever it held
# at its first scrape, and that is how a new release's first failures arrive.
groups:
  - name: shoal-fleet
    rules:
      - alert: ShoalFallbacksHigh
        # A release that crashes at once may have fallbacks and no loads.
        expr: |
          sum by (title, release) (shoal_tracker_fleet_recent_reports{event="fallback"})
            / clamp_min(sum by (title, release) (shoal_tracker_fleet_recent_reports{event="load"}), 1)
          > 0.005
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.title }} {{ $labels.release }} fell back on {{ $value | humanizePercentage }} of its loads in 5 minutes"
          description: "The tracker's page names the files that fail. `shoal withdraw` moves players off the release."

      - alert: ShoalVerificationLow
        expr: |
          sum by (title, release) (
            shoal_tracker_fleet_recent_reports{event="verification"}
              - shoal_tracker_fleet_recent_failures{event="verification"}
          )
            / sum by (title, release) (shoal_tracker_fleet_recent_reports{event="verification"})
          < 0.999
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.title }} {{ $labels.release }} passed {{ $value | humanizePercentage }} of its verifications in 5 minutes"
          description: "Run `shoal doctor` on the source. The tracker's page names the files that fail."

      - alert: ShoalFleetHidden
        expr: shoal_tracker_fleet_visible == 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} hides the fleet's figures from Prometheus, so no other alert can fire"
          description: "Start the tracker with --viewer and the address of this Prometheus."

      - alert: ShoalTrackerAbsent
        expr: absent(shoal_tracker_fleet_visible)
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "No tracker answers Prometheus, so no other alert can fire"
          description: "Check that `shoal tracker` runs, and that a scrape job names it."
