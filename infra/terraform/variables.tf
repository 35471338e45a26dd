variable "host_project" {
  description = "The id of the project that runs the reconciler and stores the specs."
  type        = string

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]{4,28}[a-z0-9]$", var.host_project))
    error_message = "host_project must be a project id such as acme-platform, not its number or display name."
  }
}

variable "region" {
  description = "Where the functions, the task queue and the Scheduler job run, so it must have Cloud Tasks and Cloud Scheduler. Clusters may be anywhere."
  type        = string

  validation {
    condition     = can(regex("^[a-z]+-[a-z]+[0-9]+$", var.region))
    error_message = "region must be a region such as us-central1, not a zone or a multi-region."
  }
}

variable "managed_projects" {
  description = <<-EOT
    The projects whose clusters may be managed, as a map from a project's id to its settings. A spec in any other project
    is refused in its status.
    - node_service_accounts: The accounts that nodes may run as, which must exist. `default` is the project's Compute Engine
    default account. GKE uses that for nodes that name none, including the temporary first pool of a new cluster.
    - notification_topic: Adds a topic there for a cluster's `notificationConfig`. The log sink already carries
    notifications, so few need this.
    - fleet: Enables the GKE Hub API, and lets `reconcile` manage memberships there. A cluster with `fleet.project` needs it.
    - resource_manager_tags: Grants `reconcile` `roles/resourcemanager.tagUser` there, for `resourceManagerTags`.
    - share_metrics: Adds the project to the host's metrics scope, so that its log sink's errors raise an alert. Whoever may
    read the host's metrics can then read all of this project's. Leave it off if the project is in that scope already.
  EOT
  type = map(object({
    node_service_accounts = optional(set(string), ["default"])
    notification_topic    = optional(bool, false)
    fleet                 = optional(bool, false)
    resource_manager_tags = optional(bool, false)
    share_metrics         = optional(bool, false)
  }))

  validation {
    condition     = length(var.managed_projects) > 0
    error_message = "managed_projects must name at least one project."
  }

  validation {
    condition = alltrue([
      for id in keys(var.managed_projects) : can(regex("^([a-z0-9.-]+:)?[a-z][a-z0-9-]{4,28}[a-z0-9]$", id))
    ])
    error_message = "Each key of managed_projects must be a project id such as acme-prod, not its number or display name."
  }

  validation {
    condition = alltrue(flatten([
      for project in values(var.managed_projects) : [
        for account in project.node_service_accounts :
        can(regex("^(default|[a-z0-9-]+@[a-z0-9.-]+\\.gserviceaccount\\.com)$", account))
      ]
    ]))
    error_message = "Each node service account must be \"default\" or an e-mail address, without \"serviceAccount:\"."
  }
}

variable "read_only" {
  description = "Grant no permission to change GKE, and only observe every resource."
  type        = bool
  default     = false
  nullable    = false
}

variable "allow_cluster_deletion" {
  description = "With `false`, IAM refuses to delete a cluster whatever its spec says. IAM cannot do this for node pools."
  type        = bool
  default     = true
  nullable    = false
}

variable "operators" {
  description = "IAM members who may use every gker command. Through the specs they can do all that the reconciler can."
  type        = set(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for member in var.operators : can(regex(local.named_member, member))])
    error_message = "Each operator must start with user:, group:, serviceAccount:, or principal:// or principalSet:// of an identity pool."
  }
}

variable "viewers" {
  description = "IAM members who may use the gker commands that only read, such as get and plan."
  type        = set(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for member in var.viewers : can(regex(local.named_member, member))])
    error_message = "Each viewer must start with user:, group:, serviceAccount:, or principal:// or principalSet:// of an identity pool."
  }
}

variable "read_workloads" {
  description = "Lets `reconcile` list each cluster's nodes, pods and budgets, so that it can check steps against them."
  type        = bool
  default     = true
  nullable    = false
}

variable "workload_readers" {
  description = "IAM members who may list workloads too, so that their plans are checked. Pod specs hold environment values."
  type        = set(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for member in var.workload_readers : can(regex(local.named_member, member))])
    error_message = "Each workload reader must start with user:, group:, serviceAccount:, or principal:// or principalSet:// of an identity pool."
  }
}

variable "notification_channels" {
  description = "Cloud Monitoring channels for the alerts, as `projects/P/notificationChannels/ID`. Without one, alerts show only in the Cloud console."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "database" {
  description = "The id of the Firestore database. For any but the default, also set `GKER_DATABASE` where you run `gker`."
  type        = string
  default     = "(default)"
  nullable    = false

  validation {
    condition     = can(regex("^(\\(default\\)|[a-z][a-z0-9-]{2,61}[a-z0-9])$", var.database))
    error_message = "database must be \"(default)\", or 4 to 63 lower-case letters, digits and hyphens."
  }
}

variable "create_database" {
  description = <<-EOT
    With `false`, the database must exist, in Native mode and of the Standard edition, whose automatic indexes the queries
    rely on. The module then leaves its recovery and delete protection as they are. The reconciler takes over the
    collection `projects` and those named `gker…`, and `spec` is no longer indexed in any collection named `clusters` or
    `nodePools`. If the database serves Firebase clients, its security rules must let none of them write there.
  EOT
  type        = bool
  default     = true
  nullable    = false
}

variable "database_location" {
  description = "The database's region, or a multi-region such as `eur3`. It is `region` unless set, and cannot change later."
  type        = string
  default     = null
}

variable "backup_retention_days" {
  description = "How long each daily backup of the whole database is kept, up to 98. Firestore allows one daily schedule, so set `0` if the database has one already."
  type        = number
  default     = 14
  nullable    = false

  validation {
    condition     = contains(range(99), var.backup_retention_days)
    error_message = "backup_retention_days must be a whole number from 0 to 98, since Firestore keeps a backup for 14 weeks at most."
  }
}

variable "trigger_region" {
  description = "Where the Firestore trigger is created. Leave it unset: Eventarc wants the database's own location, also when that is `nam5` or `eur3`."
  type        = string
  default     = null
}

variable "bundle_dir" {
  description = "The folder that `npm run bundle` wrote. It is `build/functions` in this module's checkout unless set."
  type        = string
  default     = null
}

variable "max_instances" {
  description = "The most instances of each function."
  type        = number
  default     = 10
  nullable    = false

  validation {
    condition     = var.max_instances >= 1 && floor(var.max_instances) == var.max_instances
    error_message = "max_instances must be a whole number, at least 1."
  }
}

variable "settle_seconds" {
  description = "How long GKE's reads are allowed to lag its writes."
  type        = number
  default     = 30
  nullable    = false

  validation {
    condition     = contains(range(1, 601), var.settle_seconds)
    error_message = "settle_seconds must be a whole number from 1 to 600."
  }
}

variable "writes_per_minute" {
  description = "The pace of writes to each managed project. Keep it a quarter under GKE's quota, which is 600 unless it was raised, and which other tools share. The first minute of a burst can have a fifth more."
  type        = number
  default     = 450
  nullable    = false

  validation {
    condition     = var.writes_per_minute >= 1 && var.writes_per_minute <= 100000 && floor(var.writes_per_minute) == var.writes_per_minute
    error_message = "writes_per_minute must be a whole number from 1 to 100000."
  }
}

variable "notices" {
  description = <<-EOT
    Switches notices on. `{}` gives only the topic `gker-notices`, for a subscriber of your own.
    - webhooks: A map from a name to the `secret` in the host project that holds the webhook's URL, and its `format`: `slack`,
    `chat` or `cloudevents`.
  EOT
  type = object({
    webhooks = optional(map(object({ secret = string, format = string })), {})
  })
  default = null

  validation {
    condition = alltrue([
      for name, webhook in try(var.notices.webhooks, {}) :
      can(regex("^[a-z][-a-z0-9]{0,39}$", name)) && can(regex("^[-\\w]{1,255}$", webhook.secret)) && contains(["slack", "chat", "cloudevents"], webhook.format)
    ])
    error_message = "A webhook needs a name of lower-case letters, digits and hyphens, the id of a secret and not the URL itself, and the format slack, chat or cloudevents."
  }
}

variable "name_suffix" {
  description = "Ends the names of the task queue and the custom roles, which Google reserves for a while after a deletion."
  type        = string
  default     = "1"
  nullable    = false

  validation {
    condition     = can(regex("^[a-z0-9]{1,16}$", var.name_suffix))
    error_message = "name_suffix must be 1 to 16 lower-case letters and digits."
  }
}

variable "labels" {
  description = "Labels for the functions, topics, subscriptions, bucket and image repository."
  type        = map(string)
  default     = {}
  nullable    = false
}
