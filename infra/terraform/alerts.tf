locals {
  # A drift check runs every ten minutes, so a window of 25 holds at least two.
  log_alerts = {
    stalled = {
      title    = "a resource has been stalled for over an hour"
      severity = "WARNING"
      query    = "sum by (gke_resource, reason) (increase(${local.series.stalled}[25m])) > 0"
      lasting  = "0s"
      advice   = "Run `gker describe` on the resource. The runbook has an entry for each reason."
    }
    # A counter that nothing increments has no series at all, which `or vector(0)` turns into a zero.
    sweeps_stopped = {
      title    = "the sweep has stopped"
      severity = "CRITICAL"
      query    = "(sum(increase(${local.series.ticks}[10m])) or vector(0)) == 0"
      lasting  = "300s"
      advice   = "Drift and overdue work go unnoticed. Run `gker doctor`, then look at the Scheduler job gker-tick and the logs of gker-sweep."
    }
    sweeps_failing = {
      title    = "drift checks keep failing"
      severity = "ERROR"
      query    = "sum(increase(${local.series.failed_sweeps}[15m])) > 0"
      lasting  = "1500s"
      advice   = "Drift goes unnoticed in at least one project. Run `gker doctor` to see which, and why."
    }
    notices = {
      title    = "notices are not arriving"
      severity = "ERROR"
      query    = "sum(increase(${local.series.lost_notices}[1h])) > 0 or sum(increase(${local.series.late_notices}[15m])) > 5"
      lasting  = "0s"
      advice   = "A webhook refused a notice for good, or the sweep cannot publish them. The logs of gker-notify and gker-sweep say which, and `gker ui` shows what needs a person."
    }
  }

  # Each filter selects a count of failures, among Google's own metrics.
  failure_alerts = {
    tasks = {
      title  = "wake-up tasks are failing"
      advice = "Passes wait for the sweep's next tick. Run `gker doctor`, and apply the module again to restore the grants of gker-tasks."
      filters = {
        "attempts fail" = <<-EOT
          resource.type="cloud_tasks_queue" AND metric.type="cloudtasks.googleapis.com/queue/task_attempt_count"
          AND resource.labels.queue_id="${google_cloud_tasks_queue.wake_ups.name}" AND metric.labels.response_code!="ok"
        EOT
      }
    }
    sinks = {
      title  = "a log sink is failing"
      advice = "Changes made in GKE are noticed only by the drift check. Run `gker doctor`, and apply the module again to restore the sink's grant on gker-events."
      filters = {
        "a sink reports errors"      = <<-EOT
          resource.type="logging_sink" AND metric.type="logging.googleapis.com/exports/error_count"
          AND resource.labels.name="${local.sink_name}"
        EOT
        "the topic refuses messages" = <<-EOT
          resource.type="pubsub_topic" AND metric.type="pubsub.googleapis.com/topic/send_request_count"
          AND resource.labels.topic_id="${local.topic_names.events}" AND metric.labels.response_class!="success"
        EOT
      }
    }
  }

  monitored_projects = toset([for id, project in var.managed_projects : id if project.share_metrics && id != var.host_project])

  subscription_backlog = "resource.type=\"pubsub_subscription\" AND metric.type=\"pubsub.googleapis.com/subscription/num_undelivered_messages\""
}

resource "google_monitoring_alert_policy" "from_logs" {
  for_each              = { for key, alert in local.log_alerts : key => alert if key != "notices" || local.has_notices }
  project               = var.host_project
  display_name          = "gke-reconciler: ${each.value.title}"
  severity              = each.value.severity
  combiner              = "OR"
  notification_channels = var.notification_channels

  conditions {
    display_name = each.value.title

    condition_prometheus_query_language {
      query               = each.value.query
      duration            = each.value.lasting
      evaluation_interval = "60s"

      # A new log-based metric takes minutes to become known to Monitoring.
      disable_metric_validation = true
    }
  }

  documentation {
    mime_type = "text/markdown"
    content   = each.value.advice
  }

  # Until the first tick, the sweep looks stopped.
  depends_on = [google_cloud_scheduler_job.tick]
}

resource "google_monitoring_alert_policy" "dead_letters" {
  project               = var.host_project
  display_name          = "gke-reconciler: there are dead letters"
  severity              = "ERROR"
  combiner              = "OR"
  notification_channels = var.notification_channels

  conditions {
    display_name = "there are dead letters"

    condition_threshold {
      filter          = "${local.subscription_backlog} AND resource.labels.subscription_id=\"${google_pubsub_subscription.dead_letter.name}\""
      comparison      = "COMPARISON_GT"
      threshold_value = 0
      duration        = "0s"

      aggregations {
        alignment_period   = "300s"
        per_series_aligner = "ALIGN_MAX"
      }
    }
  }

  documentation {
    mime_type = "text/markdown"
    content   = "A function failed on the same message again and again. Mend the cause that its logs give, run `gker sweep`, then purge the subscription gker-dead-letter."
  }
}

resource "google_monitoring_alert_policy" "failures" {
  for_each              = local.failure_alerts
  project               = var.host_project
  display_name          = "gke-reconciler: ${each.value.title}"
  severity              = "WARNING"
  combiner              = "OR"
  notification_channels = var.notification_channels

  dynamic "conditions" {
    for_each = each.value.filters

    content {
      display_name = conditions.key

      condition_threshold {
        filter          = replace(trimspace(conditions.value), "\n", " ")
        comparison      = "COMPARISON_GT"
        threshold_value = 0
        duration        = "0s"

        aggregations {
          alignment_period   = "600s"
          per_series_aligner = "ALIGN_SUM"
        }
      }
    }
  }

  # A count of failures has no data once they stop, which would leave the incident open for a week.
  alert_strategy {
    auto_close = "1800s"
  }

  documentation {
    mime_type = "text/markdown"
    content   = each.value.advice
  }

  # A new sink fails until it may publish.
  depends_on = [google_pubsub_topic_iam_member.this, google_cloud_scheduler_job.tick]
}

# A sink's errors are counted in its own project, and a policy sees only the projects in the host's metrics scope.
resource "google_monitoring_monitored_project" "managed" {
  for_each      = local.monitored_projects
  metrics_scope = var.host_project
  name          = each.key

  depends_on = [google_project_service.api]
}
