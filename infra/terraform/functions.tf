locals {
  # Above the deadlines of a pass's calls, and below the lease that it takes.
  timeout_seconds = 120

  # By entry point. Each runs as the account of the same name.
  entry_points = {
    reconcile   = { name = "gker-reconcile", concurrency = 16, invoker = "gker-push" }
    onSpecWrite = { name = "gker-on-spec-write", concurrency = 32, invoker = "gker-trigger" }
    onGkeEvent  = { name = "gker-on-gke-event", concurrency = 32, invoker = "gker-push" }
    sweep       = { name = "gker-sweep", concurrency = 4, invoker = "gker-push" }
    notify      = { name = "gker-notify", concurrency = 80, invoker = "gker-push" }
  }

  functions = { for entry, function in local.entry_points : entry => function if entry != "notify" || length(local.webhooks) > 0 }

  environment = {
    GKER_HOST_PROJECT      = var.host_project
    GKER_DATABASE          = local.database
    GKER_WORK_TOPIC        = google_pubsub_topic.this["work"].name
    GKER_SWEEP_TOPIC       = google_pubsub_topic.this["sweep"].name
    GKER_MANAGED_PROJECTS  = jsonencode({ for id, project in data.google_project.managed : id => project.number })
    GKER_READ_ONLY         = tostring(var.read_only)
    GKER_SETTLE_SECONDS    = tostring(var.settle_seconds)
    GKER_WRITES_PER_MINUTE = tostring(var.writes_per_minute)
  }

  # Node sizes its young heap by the memory that it sees: too small to be quick at 512 MiB, and a quarter of the
  # function's memory if it sees the host's. Google's buildpack adds its limit for the old heap to this variable.
  runtime_environment = {
    NODE_OPTIONS = "--max-semi-space-size=16"
  }

  # The functions that delay messages: reconcile its next pass, and onSpecWrite a burst of edits.
  task_creators = toset(["reconcile", "onSpecWrite"])

  task_environment = {
    GKER_TASK_QUEUE   = "projects/${var.host_project}/locations/${var.region}/queues/${google_cloud_tasks_queue.wake_ups.name}"
    GKER_TASK_ACCOUNT = local.email["gker-tasks"]
  }

  environment_of = {
    for entry in keys(local.functions) : entry => merge(
      local.environment,
      local.runtime_environment,
      contains(local.task_creators, entry) ? local.task_environment : {},
      local.has_notices ? local.notice_environment : {},
      entry == "notify" ? local.webhook_environment : {},
    )
  }

  deployed = merge(google_cloudfunctions2_function.first, google_cloudfunctions2_function.this)
}

# A build and a trigger check their accounts' access at creation, and a new grant takes a while to be in force.
resource "time_sleep" "grants" {
  create_duration = "120s"

  depends_on = [
    google_project_iam_member.host,
    google_project_iam_member.eventarc_agent,
    google_artifact_registry_repository_iam_member.build,
    google_storage_bucket_iam_member.build,
  ]
}

# A region's first function makes Google create a bucket for sources. Others that start with it fail with 409, and the
# instances of one resource cannot be ordered, so reconcile has a resource of its own.
resource "google_cloudfunctions2_function" "first" {
  for_each = { reconcile = local.functions.reconcile }
  project  = var.host_project
  location = var.region
  name     = each.value.name
  labels   = local.labels

  build_config {
    runtime           = "nodejs24"
    entry_point       = each.key
    service_account   = local.account_name["gker-build"]
    docker_repository = "projects/${var.host_project}/locations/${var.region}/repositories/${google_artifact_registry_repository.images.repository_id}"

    source {
      storage_source {
        bucket = google_storage_bucket.source.name
        object = google_storage_bucket_object.bundle.name
      }
    }
  }

  service_config {
    service_account_email = local.email[each.value.name]
    ingress_settings      = "ALLOW_INTERNAL_ONLY"
    timeout_seconds       = local.timeout_seconds
    environment_variables = local.environment_of[each.key]

    # Concurrency above 1 needs a whole CPU.
    available_cpu                    = "1"
    available_memory                 = "512Mi"
    max_instance_request_concurrency = each.value.concurrency
    min_instance_count               = 0
    max_instance_count               = var.max_instances
  }

  depends_on = [time_sleep.grants]
}

moved {
  from = google_cloudfunctions2_function.this["reconcile"]
  to   = google_cloudfunctions2_function.first["reconcile"]
}

resource "google_cloudfunctions2_function" "this" {
  for_each = { for entry, function in local.functions : entry => function if entry != "reconcile" }
  project  = var.host_project
  location = var.region
  name     = each.value.name
  labels   = local.labels

  build_config {
    runtime           = "nodejs24"
    entry_point       = each.key
    service_account   = local.account_name["gker-build"]
    docker_repository = "projects/${var.host_project}/locations/${var.region}/repositories/${google_artifact_registry_repository.images.repository_id}"

    source {
      storage_source {
        bucket = google_storage_bucket.source.name
        object = google_storage_bucket_object.bundle.name
      }
    }
  }

  service_config {
    service_account_email = local.email[each.value.name]
    ingress_settings      = "ALLOW_INTERNAL_ONLY"
    timeout_seconds       = local.timeout_seconds
    environment_variables = local.environment_of[each.key]

    available_cpu                    = "1"
    available_memory                 = "512Mi"
    max_instance_request_concurrency = each.value.concurrency
    min_instance_count               = 0

    # notify spaces its messages in memory, which holds only within one instance.
    max_instance_count = each.key == "notify" ? 1 : var.max_instances

    dynamic "secret_volumes" {
      for_each = each.key == "notify" ? local.webhook_secrets : toset([])

      content {
        project_id = data.google_project.host.number
        secret     = secret_volumes.key
        mount_path = "/secrets/${secret_volumes.key}"
      }
    }
  }

  dynamic "event_trigger" {
    for_each = each.key == "onSpecWrite" ? [each.value.invoker] : []

    content {
      event_type            = "google.cloud.firestore.document.v1.written.withAuthContext"
      trigger_region        = coalesce(var.trigger_region, local.database_location)
      service_account_email = local.email[event_trigger.value]
      retry_policy          = "RETRY_POLICY_RETRY"

      event_filters {
        attribute = "database"
        value     = local.database
      }

      event_filters {
        attribute = "document"
        operator  = "match-path-pattern"
        value     = "projects/{p=**}"
      }
    }
  }

  depends_on = [google_cloudfunctions2_function.first, time_sleep.webhook_secrets]
}
