# Who may do what in the host project. Every grant adds one member, so none replaces a policy that is already there.

locals {
  accounts = {
    gker-reconcile     = "Runs reconcile, the only function that changes GKE"
    gker-sweep         = "Runs sweep"
    gker-on-spec-write = "Runs onSpecWrite"
    gker-on-gke-event  = "Runs onGkeEvent"
    gker-notify        = "Runs notify, which reads the webhooks' secrets and nothing else"
    gker-push          = "Delivers Pub/Sub messages to the functions"
    gker-trigger       = "Delivers Firestore events to onSpecWrite"
    gker-tasks         = "Publishes delayed wake-ups"
    gker-build         = "Builds the functions"
  }

  email = {
    for id, account in google_service_account.this : id => "${account.account_id}@${account.project}.iam.gserviceaccount.com"
  }
  member       = { for id, email in local.email : id => "serviceAccount:${email}" }
  account_name = { for id, email in local.email : id => "projects/${var.host_project}/serviceAccounts/${email}" }

  # Leaves out allUsers, allAuthenticatedUsers and whole domains.
  named_member = "^((user|group|serviceAccount):\\S+@\\S+|principal(Set)?://iam\\.googleapis\\.com/\\S+)$"

  # The functions that use the database and publish work.
  runtimes  = { for entry, function in local.functions : function.name => local.member[function.name] if entry != "notify" }
  operators = { for member in var.operators : member => member }
  viewers   = { for member in var.viewers : member => member }

  conditions = {
    gker-database = "resource.name == \"projects/${var.host_project}/databases/${var.database}\""

    # Cloud Functions copies the source into buckets of its own before it builds.
    gker-function-sources = join(" || ", [
      for prefix in ["gcf-v2-sources-", "gcf-v2-uploads-", "run-sources-"] :
      "resource.name.startsWith(\"projects/_/buckets/${prefix}\")"
    ])
  }

  host_grants = [
    { role = "roles/datastore.user", only = "gker-database", to = merge(local.runtimes, local.operators) },
    { role = "roles/datastore.viewer", only = "gker-database", to = local.viewers },
    { role = "roles/serviceusage.serviceUsageConsumer", only = null, to = merge(local.operators, local.viewers) },
    { role = "roles/eventarc.eventReceiver", only = null, to = { gker-trigger = local.member["gker-trigger"] } },
    { role = "roles/logging.logWriter", only = null, to = { gker-build = local.member["gker-build"] } },
    { role = "roles/storage.objectViewer", only = "gker-function-sources", to = { gker-build = local.member["gker-build"] } },
  ]

  topic_grants = [
    { topic = "work", role = "roles/pubsub.publisher", to = merge(local.runtimes, local.operators, { gker-tasks = local.member["gker-tasks"] }) },
    { topic = "sweep", role = "roles/pubsub.publisher", to = merge(local.operators, { gker-sweep = local.member["gker-sweep"] }) },
    { topic = "events", role = "roles/pubsub.publisher", to = { for id, sink in google_logging_project_sink.gke : id => sink.writer_identity } },
    { topic = "notices", role = "roles/pubsub.publisher", to = local.has_notices ? { gker-sweep = local.member["gker-sweep"] } : {} },
    { topic = "dead_letter", role = "roles/pubsub.publisher", to = { pubsub-agent = local.agent.pubsub } },
  ]
}

resource "google_service_account" "this" {
  for_each     = { for id, name in local.accounts : id => name if id != "gker-notify" || length(local.webhooks) > 0 }
  project      = var.host_project
  account_id   = each.key
  display_name = each.value

  depends_on = [google_project_service.api]
}

resource "google_project_iam_member" "host" {
  for_each = merge([
    for grant in local.host_grants : {
      for who, member in grant.to : "${who} ${grant.role}" => { member = member, role = grant.role, only = grant.only }
    }
  ]...)
  project = var.host_project
  role    = each.value.role
  member  = each.value.member

  dynamic "condition" {
    for_each = compact([each.value.only])

    content {
      title      = condition.value
      expression = local.conditions[condition.value]
    }
  }
}

resource "google_pubsub_topic_iam_member" "this" {
  for_each = merge([
    for grant in local.topic_grants : {
      for who, member in grant.to : "${who} ${grant.role} ${grant.topic}" => { member = member, role = grant.role, topic = grant.topic }
    }
  ]...)
  project = var.host_project
  topic   = google_pubsub_topic.this[each.value.topic].name
  role    = each.value.role
  member  = each.value.member

  depends_on = [time_sleep.agents]
}

# Pub/Sub acknowledges a message on its own account when it moves it to the dead-letter topic.
resource "google_pubsub_subscription_iam_member" "dead_lettering" {
  for_each     = local.subscriptions
  project      = var.host_project
  subscription = google_pubsub_subscription.push[each.key].name
  role         = "roles/pubsub.subscriber"
  member       = local.agent.pubsub
}

resource "google_cloud_run_service_iam_member" "invoker" {
  for_each = local.functions
  project  = var.host_project
  location = var.region
  service  = local.deployed[each.key].name
  role     = "roles/run.invoker"
  member   = local.member[each.value.invoker]
}

resource "google_cloud_tasks_queue_iam_member" "enqueuer" {
  for_each = local.task_creators
  project  = var.host_project
  location = var.region
  name     = google_cloud_tasks_queue.wake_ups.name
  role     = "roles/cloudtasks.enqueuer"
  member   = local.member[local.functions[each.key].name]
}

moved {
  from = google_cloud_tasks_queue_iam_member.enqueuer
  to   = google_cloud_tasks_queue_iam_member.enqueuer["reconcile"]
}

resource "google_service_account_iam_member" "task_account" {
  for_each           = local.task_creators
  service_account_id = local.account_name["gker-tasks"]
  role               = "roles/iam.serviceAccountUser"
  member             = local.member[local.functions[each.key].name]
}

moved {
  from = google_service_account_iam_member.task_account
  to   = google_service_account_iam_member.task_account["reconcile"]
}

resource "google_artifact_registry_repository_iam_member" "build" {
  project    = var.host_project
  location   = var.region
  repository = google_artifact_registry_repository.images.repository_id
  role       = "roles/artifactregistry.writer"
  member     = local.member["gker-build"]
}

resource "google_storage_bucket_iam_member" "build" {
  bucket = google_storage_bucket.source.name
  role   = "roles/storage.objectViewer"
  member = local.member["gker-build"]
}
