data "google_project" "host" {
  project_id = var.host_project
}

data "google_project" "managed" {
  for_each   = var.managed_projects
  project_id = each.key
}

locals {
  labels = merge({ app = "gke-reconciler" }, var.labels)

  host_apis = [
    "artifactregistry", "cloudbuild", "cloudfunctions", "cloudresourcemanager", "cloudscheduler", "cloudtasks",
    "container", "eventarc", "firestore", "iam", "logging", "monitoring", "pubsub", "recommender", "run", "storage",
    "workloadidentity",
  ]

  # A set, since the host may also be a managed project.
  apis = toset(flatten([
    [for api in local.host_apis : "${var.host_project}/${api}"],
    [for id in keys(var.managed_projects) : [for api in ["compute", "container", "iam", "logging", "monitoring", "recommender"] : "${id}/${api}"]],
    length(local.webhooks) > 0 ? ["${var.host_project}/secretmanager"] : [],
    [for id in local.notifying_projects : "${id}/pubsub"],
    [for id, project in var.managed_projects : "${id}/gkehub" if project.fleet],
  ]))
}

resource "google_project_service" "api" {
  for_each = local.apis
  project  = split("/", each.key)[0]
  service  = "${split("/", each.key)[1]}.googleapis.com"

  # Clusters depend on these APIs, and must outlive this module.
  disable_on_destroy         = false
  disable_dependent_services = false
}
