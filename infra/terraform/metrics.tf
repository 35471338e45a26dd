locals {
  # Each counts the functions' log entries with one `action`. Labels map to fields of the entry.
  metrics = {
    ticks         = { action = "tick", severity = "DEFAULT", labels = {}, title = "Ticks of the sweep" }
    sweeps        = { action = "sweep", severity = "DEFAULT", labels = {}, title = "Drift checks of a project" }
    failed_sweeps = { action = "sweep", severity = "ERROR", labels = {}, title = "Drift checks that failed" }
    stalled       = { action = "stalled", severity = "DEFAULT", labels = { gke_resource = "resource", reason = "reason" }, title = "Stalled for over an hour" }
    writes        = { action = "write", severity = "DEFAULT", labels = { rpc = "rpc" }, title = "Writes that GKE accepted" }
    refusals      = { action = "refused", severity = "DEFAULT", labels = { rpc = "rpc", reason = "reason" }, title = "Writes that GKE refused" }
    finished      = { action = "finished", severity = "DEFAULT", labels = {}, title = "Operations that succeeded" }
    failed        = { action = "failed", severity = "DEFAULT", labels = {}, title = "Operations that failed" }
    late_notices  = { action = "notice", severity = "ERROR", labels = {}, title = "Failures to record or publish notices" }
    lost_notices  = { action = "notify", severity = "ERROR", labels = {}, title = "Notices that a webhook refused" }
    republished   = { action = "republish", severity = "DEFAULT", labels = {}, title = "Further passes requested" }
  }

  function_logs = <<-EOT
    resource.type="cloud_run_revision"
    resource.labels.service_name=(${join(" OR ", [for function in values(local.functions) : "\"${function.name}\""])})
  EOT

  # The metrics as PromQL selects them.
  series = {
    for key, metric in google_logging_metric.this :
    key => "logging_googleapis_com:user_${metric.name}{monitored_resource=\"cloud_run_revision\"}"
  }
}

resource "google_logging_metric" "this" {
  for_each    = local.metrics
  project     = var.host_project
  name        = "gker_${each.key}"
  description = each.value.title
  filter      = "${local.function_logs}jsonPayload.action=\"${each.value.action}\"\nseverity>=${each.value.severity}"

  label_extractors = { for label, field in each.value.labels : label => "EXTRACT(jsonPayload.${field})" }

  metric_descriptor {
    metric_kind = "DELTA"
    value_type  = "INT64"
    unit        = "1"

    dynamic "labels" {
      for_each = each.value.labels

      content {
        key        = labels.key
        value_type = "STRING"
      }
    }
  }

  depends_on = [google_project_service.api]
}
