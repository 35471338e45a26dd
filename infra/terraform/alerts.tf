locals {
  # A drift check runs every ten minutes, so a window of 25 holds at least two.
  log_alerts = {
    stalled = {
      title    = "a resource has been stalled for over an hour"
      severity = "WARNING"
      query    = "sum by (gke_resource, reason) (increase(${local.series.stalled}[25m])) > 0"
      lasting  = "0s"
      advice   = "A drift check found the resource that this alert names. Run `gker describe NAME`, and look its reason up in docs/reference/reasons.md. The alert closes within 25 minutes of the last check that found it stalled."
    }
    # A counter that nothing increments has no series at all, which `or vector(0)` turns into a zero.
    sweeps_stopped = {
      title    = "the sweep has stopped"
      severity = "CRITICAL"
      query    = "(sum(increase(${local.series.ticks}[10m])) or vector(0)) == 0"
      lasting  = "300s"
      advice   = "No tick has succeeded for 15 minutes. Edits and audit entries still cause passes, but other drift and lost wake-ups go unnoticed. Run `gker doctor`, check that the Scheduler job `gker-tick` is enabled and succeeds, and read the logs of `gker-sweep`. If there are none, look at the push errors of its subscription. Once it is mended, run `gker sweep --wait`."
    }
    sweeps_failing = {
      title    = "drift checks keep failing"
      severity = "ERROR"
      query    = "sum(increase(${local.series.failed_sweeps}[15m])) > 0"
      lasting  = "1500s"
      advice   = "For 25 minutes the clusters of a project could not be listed, or there are specs in a project that is not managed. Drift goes unnoticed there. `gker doctor` names the project and the error."
    }
    notices = {
      title    = "notices are not arriving"
      severity = "ERROR"
      query    = "sum(increase(${local.series.lost_notices}[1h])) > 0 or sum(increase(${local.series.late_notices}[15m])) > 5"
      lasting  = "0s"
      advice   = "An error with the action `notify` in the logs of `gker-notify` means that a webhook refused a notice for good. Add a working URL as a new version of its secret, and look in `gker ui` for what needs a person, since refused notices are not sent again. An error with the action `notice` in the logs of `gker-sweep` means that notices cannot be recorded or published. They follow once its cause is mended."
    }
  }

  # Each filter selects a count of failures, among Google's own metrics.
  failure_alerts = {
    tasks = {
      title  = "wake-up tasks are failing"
      advice = "Cloud Tasks failed to publish to the work topic in the last 10 minutes. No work is lost, but each wait lasts until the sweep's next tick. Run `gker doctor`. If `probe tasks` fails, apply the module again to restore the grants of `gker-tasks`. The alert closes 30 minutes after the failures have left its window."
      filters = {
        "attempts fail" = <<-EOT
          resource.type="cloud_tasks_queue" AND metric.type="cloudtasks.googleapis.com/queue/task_attempt_count"
          AND resource.labels.queue_id="${google_cloud_tasks_queue.wake_ups.name}" AND metric.labels.response_code!="ok"
        EOT
      }
    }
    sinks = {
      title  = "a log sink is failing"
      advice = "GKE's audit entries do not reach `gker-events`, so a change by hand is found only by the next drift check, and history does not say who made it. `gker doctor` names the project, whose log `logging.googleapis.com/sink_error` has the cause. Apply the module again to restore the topic and the sink's grant. A sink's own errors are seen only in the host project and in those with `share_metrics`."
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

  dead_letter_alert = {
    title  = "there are dead letters"
    advice = "A function failed on one message ten times, which points to Firestore, Pub/Sub or Cloud Tasks, or a webhook failed on a notice 100 times. Mend the cause that the log entries with the action `nack` give. Nothing needs replaying, since the next drift check finds the work, but an entry of history may be missing. Read the undelivered notices with `gcloud pubsub subscriptions pull gker-dead-letter --limit 10`, and run `gker sweep --wait`. Dead letters are kept for 31 days, and `gcloud pubsub subscriptions seek gker-dead-letter --time TIME`, with the present time, purges them and closes the alert."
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
  display_name          = "gke-reconciler: ${local.dead_letter_alert.title}"
  severity              = "ERROR"
  combiner              = "OR"
  notification_channels = var.notification_channels

  conditions {
    display_name = local.dead_letter_alert.title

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
    content   = local.dead_letter_alert.advice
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
