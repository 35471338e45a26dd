locals {
  notifying_projects = toset([for id, project in var.managed_projects : id if project.notification_topic])

  topic_names = {
    work        = "gker-work"
    sweep       = "gker-sweep"
    events      = "gker-events"
    dead_letter = "gker-dead-letter"
  }

  sink_name = "gker-${data.google_project.host.number}"

  topic_ids = { for key, topic in google_pubsub_topic.this : key => "projects/${topic.project}/topics/${topic.name}" }

  notification_topic_ids = {
    for id, topic in google_pubsub_topic.notifications : id => "projects/${id}/topics/${topic.name}"
  }

  subscriptions = merge(
    {
      gker-work   = { topic = local.topic_ids.work, function = "reconcile" }
      gker-sweep  = { topic = local.topic_ids.sweep, function = "sweep" }
      gker-events = { topic = local.topic_ids.events, function = "onGkeEvent" }
    },
    {
      for id in local.notifying_projects :
      "gker-notifications-${replace(id, ":", ".")}" => { topic = local.notification_topic_ids[id], function = "onGkeEvent" }
    },
    { for id in keys(local.webhook_subscriptions) : id => { topic = local.topic_ids.notices, function = "notify" } },
  )
}

resource "google_pubsub_topic" "this" {
  for_each = merge(local.topic_names, local.has_notices ? { notices = local.notice_environment.GKER_NOTICES_TOPIC } : {})
  project  = var.host_project
  name     = each.value
  labels   = local.labels

  depends_on = [google_project_service.api]
}

# GKE publishes only to a topic in the cluster's own project.
resource "google_pubsub_topic" "notifications" {
  for_each = local.notifying_projects
  project  = each.key
  name     = "gker-notifications-${data.google_project.host.number}"
  labels   = local.labels

  depends_on = [google_project_service.api]
}

# Eventarc's subscriptions take neither backoff nor a dead-letter topic, so we make our own. They are all in the host
# project, which makes their requests internal to the functions.
resource "google_pubsub_subscription" "push" {
  for_each = local.subscriptions
  project  = var.host_project
  name     = each.key
  topic    = each.value.topic
  labels   = local.labels

  # This is also the timeout of the push request, so it leaves room for a cold start.
  ack_deadline_seconds = local.timeout_seconds + 60

  push_config {
    push_endpoint = local.deployed[each.value.function].service_config[0].uri

    oidc_token {
      service_account_email = local.email["gker-push"]
      audience              = local.deployed[each.value.function].service_config[0].uri
    }
  }

  retry_policy {
    minimum_backoff = "10s"
    maximum_backoff = "600s"
  }

  # No sweep makes up for a notice, so it gets the most attempts that Pub/Sub allows.
  dead_letter_policy {
    dead_letter_topic     = local.topic_ids.dead_letter
    max_delivery_attempts = each.value.function == "notify" ? 100 : 10
  }

  # Otherwise Pub/Sub deletes a subscription after 31 idle days.
  expiration_policy {
    ttl = ""
  }

  depends_on = [google_cloud_run_service_iam_member.invoker, google_pubsub_subscription.dead_letter]
}

# A topic without a subscription drops its messages.
resource "google_pubsub_subscription" "dead_letter" {
  project = var.host_project
  name    = local.topic_names.dead_letter
  topic   = local.topic_ids.dead_letter
  labels  = local.labels

  message_retention_duration = "${31 * 24 * 3600}s"

  expiration_policy {
    ttl = ""
  }
}

# Each task publishes one message to the work topic at its time. The sweep makes up for one that is lost.
resource "google_cloud_tasks_queue" "wake_ups" {
  project  = var.host_project
  location = var.region
  name     = "gker-wake-ups-${var.name_suffix}"

  retry_config {
    max_attempts = 10
    min_backoff  = "1s"
    max_backoff  = "60s"
  }

  depends_on = [google_project_service.api]
}

resource "google_cloud_scheduler_job" "tick" {
  project   = var.host_project
  region    = var.region
  name      = "gker-tick"
  schedule  = "* * * * *"
  time_zone = "Etc/UTC"

  pubsub_target {
    topic_name = local.topic_ids.sweep
    data       = base64encode("{}")
  }

  depends_on = [google_pubsub_subscription.push]
}

# The service name leaves out the Kubernetes API's own audit entries, which share the log.
# Notifications pass whole: rollouts need the reports of violated disruption budgets, and the inventory the bulletins.
resource "google_logging_project_sink" "gke" {
  for_each    = var.managed_projects
  project     = each.key
  name        = local.sink_name
  description = "GKE's audit entries and cluster notifications, for gke-reconciler in ${var.host_project}."
  destination = "pubsub.googleapis.com/${local.topic_ids.events}"

  filter = <<-EOT
    (logName="projects/${each.key}/logs/cloudaudit.googleapis.com%2Factivity" AND protoPayload.serviceName="container.googleapis.com")
    OR logName="projects/${each.key}/logs/container.googleapis.com%2Fnotifications"
    OR logName="projects/${each.key}/logs/gker-probe"
  EOT

  unique_writer_identity = true

  depends_on = [google_project_service.api]
}
