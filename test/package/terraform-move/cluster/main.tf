variable "name" {}
variable "location" {}
variable "channel" {}
variable "pools" {
  type = map(object({
    size   = optional(number)
    max    = optional(number)
    spot   = optional(bool)
    taints = optional(map(string), {})
  }))
}

resource "google_container_cluster" "this" {
  project                  = "acme"
  name                     = var.name
  location                 = var.location
  remove_default_node_pool = true
  initial_node_count       = 1
  min_master_version       = "1.34"
  resource_labels          = { team = "shop" }
  workload_identity_config { workload_pool = "acme.svc.id.goog" }
  dynamic "release_channel" {
    for_each = var.channel == null ? [] : [var.channel]
    content { channel = release_channel.value }
  }
}

resource "google_container_node_pool" "pools" {
  for_each   = var.pools
  project    = "acme"
  name       = each.key
  cluster    = google_container_cluster.this.id
  node_count = each.value.size
  dynamic "autoscaling" {
    for_each = each.value.max == null ? [] : [each.value.max]
    content {
      min_node_count = 0
      max_node_count = autoscaling.value
    }
  }
  node_config {
    machine_type = "e2-standard-2"
    spot         = each.value.spot
    dynamic "taint" {
      for_each = each.value.taints
      content {
        key    = taint.key
        value  = taint.value
        effect = "NO_SCHEDULE"
      }
    }
  }
}
