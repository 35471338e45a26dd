# The providers are mocked, so nothing here needs credentials or reaches Google. Their real schemas still apply.

mock_provider "archive" {}

mock_provider "time" {}

mock_provider "google" {
  mock_data "google_project" {
    defaults = { number = "222" }
  }

  mock_resource "google_logging_project_sink" {
    defaults = { writer_identity = "serviceAccount:service-222@gcp-sa-logging.iam.gserviceaccount.com" }
  }
}

override_data {
  target = data.google_project.host
  values = { number = "111" }
}

variables {
  host_project = "acme-host"
  region       = "europe-west1"
  bundle_dir   = "tests/bundle"
  operators    = ["group:platform@example.com"]
  viewers      = ["group:developers@example.com"]

  managed_projects = {
    acme-prod = { node_service_accounts = ["gke-nodes@acme-prod.iam.gserviceaccount.com"], notification_topic = true }
    acme-test = {}
  }
}

run "who_may_do_what" {
  assert {
    condition = toset([for grant in google_project_iam_member.writer : "${grant.project} ${grant.member}"]) == toset([
      "acme-prod serviceAccount:gker-reconcile@acme-host.iam.gserviceaccount.com",
      "acme-test serviceAccount:gker-reconcile@acme-host.iam.gserviceaccount.com",
    ])
    error_message = "Only reconcile may change GKE, and only in the managed projects."
  }

  assert {
    condition = alltrue([
      for id, role in google_project_iam_custom_role.writer :
      google_project_iam_member.writer[id].role == "projects/${id}/roles/${role.role_id}" &&
      role.permissions == toset(["container.clusters.create", "container.clusters.update", "container.clusters.delete"])
    ])
    error_message = "The writer's role must create, update and delete clusters, and nothing else."
  }

  assert {
    condition = alltrue([
      for grant in google_project_iam_member.reader :
      grant.role == "projects/${grant.project}/roles/${google_project_iam_custom_role.reader[grant.project].role_id}" &&
      alltrue([for name in google_project_iam_custom_role.reader[grant.project].permissions : can(regex("\\.(get|list)$", name))])
    ])
    error_message = "Readers may only get and list."
  }

  assert {
    condition = alltrue([
      for role in google_project_iam_custom_role.reader :
      toset([for name in role.permissions : name if startswith(name, "compute.")]) ==
      toset(["compute.instanceGroupManagers.get", "compute.machineTypes.get", "compute.regions.get"])
    ])
    error_message = "Of Compute, readers must see instance groups, machine types and quotas, and nothing else."
  }

  assert {
    condition = toset([for grant in google_project_iam_member.reader : regex(":(.+)@", grant.member)[0]]) == toset([
      "gker-reconcile", "gker-sweep", "platform", "developers",
    ])
    error_message = "The functions that only enqueue must have no access to GKE."
  }

  assert {
    condition = toset([
      for grant in google_project_iam_member.host :
      trimspace("${regex(":(.+)@", grant.member)[0]} ${grant.role} ${join("", grant.condition[*].title)}")
      ]) == toset([
      "gker-reconcile roles/datastore.user gker-database",
      "gker-sweep roles/datastore.user gker-database",
      "gker-on-spec-write roles/datastore.user gker-database",
      "gker-on-gke-event roles/datastore.user gker-database",
      "gker-trigger roles/eventarc.eventReceiver",
      "gker-build roles/logging.logWriter",
      "gker-build roles/storage.objectViewer gker-function-sources",
      "platform roles/datastore.user gker-database",
      "platform roles/serviceusage.serviceUsageConsumer",
      "developers roles/datastore.viewer gker-database",
      "developers roles/serviceusage.serviceUsageConsumer",
    ])
    error_message = "The grants on the host project have changed."
  }

  assert {
    condition = toset([
      for grant in google_pubsub_topic_iam_member.this :
      "${regex(":(.+)@", grant.member)[0]} ${grant.topic}"
      ]) == toset([
      "gker-reconcile gker-work", "gker-sweep gker-work", "gker-on-spec-write gker-work", "gker-on-gke-event gker-work",
      "gker-tasks gker-work", "platform gker-work", "gker-sweep gker-sweep", "platform gker-sweep",
      "service-222 gker-events", "service-111 gker-dead-letter",
    ])
    error_message = "Who may publish to which topic has changed."
  }

  assert {
    condition = toset([
      for grant in concat(
        values(google_service_account_iam_member.node_account),
        values(google_service_account_iam_member.push_tokens),
        values(google_service_account_iam_member.task_tokens),
        values(google_service_account_iam_member.task_account),
      ) : "${regex(":(.+)@", grant.member)[0]} as ${regex("([^/]+)@", grant.service_account_id)[0]}"
      ]) == toset([
      "gker-reconcile as gke-nodes", "gker-reconcile as 222-compute", "gker-reconcile as gker-tasks", "gker-on-spec-write as gker-tasks",
      "service-111 as gker-push", "service-111 as gker-trigger", "service-111 as gker-tasks",
    ])
    error_message = "Nobody may act as reconcile, and reconcile only as the node accounts and the task account."
  }

  assert {
    condition = {
      for entry, function in local.deployed :
      function.build_config[0].entry_point => join(" ", [
        split("@", function.service_config[0].service_account_email)[0],
        regex(":(.+)@", google_cloud_run_service_iam_member.invoker[entry].member)[0],
      ])
      } == {
      reconcile   = "gker-reconcile gker-push"
      sweep       = "gker-sweep gker-push"
      onGkeEvent  = "gker-on-gke-event gker-push"
      onSpecWrite = "gker-on-spec-write gker-trigger"
    }
    error_message = "Each function must run as its own account, and have one invoker."
  }

  assert {
    condition = alltrue([
      for grant in flatten([
        values(google_project_iam_member.host),
        values(google_project_iam_member.reader),
        values(google_project_iam_member.writer),
        values(google_project_iam_member.metrics),
        values(google_project_iam_member.workloads),
        values(google_project_iam_member.tag_user),
        values(google_project_iam_member.prober),
        google_project_iam_member.eventarc_agent,
        values(google_service_account_iam_member.task_tokens),
        values(google_pubsub_topic_iam_member.this),
        values(google_pubsub_subscription_iam_member.dead_lettering),
        values(google_cloud_run_service_iam_member.invoker),
        values(google_service_account_iam_member.push_tokens),
        values(google_service_account_iam_member.node_account),
        values(google_service_account_iam_member.task_account),
        values(google_cloud_tasks_queue_iam_member.enqueuer),
        values(google_secret_manager_secret_iam_member.webhook),
        google_artifact_registry_repository_iam_member.build,
        google_storage_bucket_iam_member.build,
      ]) :
      can(regex("^(serviceAccount|group):", grant.member)) && !can(regex("^roles/([^.]+$|container\\.|.*[aA]dmin)", grant.role))
    ])
    error_message = "No grant may be public, or give a primitive, admin or predefined GKE role."
  }

  assert {
    condition = google_storage_bucket.source.public_access_prevention == "enforced" && alltrue([
      for function in local.deployed : function.service_config[0].ingress_settings == "ALLOW_INTERNAL_ONLY"
    ])
    error_message = "Neither the source nor a function may be reachable from the internet."
  }

  assert {
    condition = length([
      for file in fileset(path.module, "*.tf") : file
      if can(regex("resource \"google_(service_account_key|\\w+_iam_(policy|binding))\"", file("${path.module}/${file}")))
    ]) == 0
    error_message = "The module must create no key, and replace no policy."
  }
}

run "rollouts_get_their_evidence" {
  assert {
    condition = toset([for grant in google_project_iam_member.metrics : "${grant.project} ${grant.role} ${grant.member}"]) == toset([
      for id in ["acme-prod", "acme-test"] :
      "${id} projects/${id}/roles/gkerMetrics_111_1 serviceAccount:gker-reconcile@acme-host.iam.gserviceaccount.com"
    ])
    error_message = "Reconcile, and only it, must be able to read each managed project's metrics."
  }

  assert {
    condition = alltrue([
      for id in ["acme-prod", "acme-test"] :
      google_project_iam_custom_role.metrics[id].permissions == toset(["monitoring.timeSeries.list"]) &&
      google_project_service.api["${id}/monitoring"].service == "monitoring.googleapis.com"
    ])
    error_message = "The role must only list time series, and the API must be on."
  }

  assert {
    condition = alltrue([
      for id, role in google_project_iam_custom_role.reader :
      contains(role.permissions, "recommender.containerDiagnosisInsights.list") &&
      contains(keys(google_project_service.api), "${id}/recommender")
    ]) && contains(keys(google_project_service.api), "acme-host/recommender")
    error_message = "Readers must be able to list deprecation insights, with the API on in the caller's project too."
  }

  assert {
    condition = alltrue([
      for id, sink in google_logging_project_sink.gke :
      contains(split("\n", sink.filter), "OR logName=\"projects/${id}/logs/container.googleapis.com%2Fnotifications\"") && length(sink.exclusions) == 0
    ])
    error_message = "A sink must forward every notification, those of disruption budgets among them."
  }

  assert {
    condition     = [for field in google_firestore_field.unindexed : field.field if field.collection == "gkerRollouts"] == ["body"]
    error_message = "A rollout's body must have no index, while dueAt and project keep theirs."
  }
}

run "only_reconcile_reads_workloads" {
  assert {
    condition = toset([for grant in google_project_iam_member.workloads : "${grant.role} ${grant.member}"]) == toset([
      for id in ["acme-prod", "acme-test"] :
      "projects/${id}/roles/gkerWorkloads_111_1 serviceAccount:gker-reconcile@acme-host.iam.gserviceaccount.com"
    ])
    error_message = "Reconcile, and by default only it, must be able to list each managed project's workloads."
  }

  assert {
    condition = alltrue([
      for role in google_project_iam_custom_role.workloads :
      toset([for name in role.permissions : name if !endswith(name, ".list")]) == toset(["container.clusters.connect", "gkehub.gateway.get"]) &&
      !anytrue([for name in role.permissions : can(regex("secrets|configMaps", name))])
    ])
    error_message = "The role may only get in and list, and never secrets or ConfigMaps."
  }
}

run "workloads_are_read_on_request" {
  variables {
    read_workloads   = false
    workload_readers = ["group:reviewers@example.com"]
  }

  assert {
    condition     = toset([for grant in google_project_iam_member.workloads : grant.member]) == toset(["group:reviewers@example.com"])
    error_message = "read_workloads must take the role from reconcile, and workload_readers give it to others."
  }
}

run "service_agents_are_created_and_granted" {
  assert {
    condition = toset([for agent in google_workload_identity_service_agent.host : agent.parent]) == toset([
      for service in ["cloudtasks", "eventarc", "pubsub"] : "projects/111/locations/global/serviceProducers/${service}.googleapis.com"
    ]) && contains(keys(google_project_service.api), "acme-host/workloadidentity")
    error_message = "Each agent that gets a grant must be created, which needs the Workload Identity API."
  }

  assert {
    condition = toset([
      for grant in concat(values(google_service_account_iam_member.task_tokens), [google_project_iam_member.eventarc_agent]) :
      "${grant.member} ${grant.role}"
      ]) == toset([
      "serviceAccount:service-111@gcp-sa-cloudtasks.iam.gserviceaccount.com roles/iam.serviceAccountUser",
      "serviceAccount:service-111@gcp-sa-cloudtasks.iam.gserviceaccount.com roles/iam.serviceAccountTokenCreator",
      "serviceAccount:service-111@gcp-sa-eventarc.iam.gserviceaccount.com roles/eventarc.serviceAgent",
    ])
    error_message = "Cloud Tasks must be able to publish as gker-tasks, and Eventarc to create the trigger."
  }

  assert {
    condition     = tonumber(trimsuffix(time_sleep.grants.create_duration, "s")) >= 60 && time_sleep.agents.triggers.projects == "acme-prod acme-test"
    error_message = "Builds must wait a minute for their grants, and each new project's sink for its agent."
  }
}

run "one_function_is_first_and_all_are_built_alike" {
  assert {
    condition     = keys(google_cloudfunctions2_function.first) == ["reconcile"] && keys(google_cloudfunctions2_function.this) == ["onGkeEvent", "onSpecWrite", "sweep"]
    error_message = "Exactly one function must be created first."
  }

  assert {
    condition = length(distinct([
      for function in local.deployed : jsonencode([
        [for key in ["runtime", "service_account", "docker_repository"] : function.build_config[0][key]],
        function.build_config[0].source[0].storage_source[0].object,
        [for key in ["available_cpu", "available_memory", "max_instance_count", "timeout_seconds"] : function.service_config[0][key]],
      ])
    ])) == 1
    error_message = "The two resources must build and size their functions alike."
  }
}

run "further_grants_are_off_by_default" {
  assert {
    condition = alltrue([
      length(google_project_iam_member.tag_user) == 0,
      length(google_monitoring_monitored_project.managed) == 0,
      !contains(keys(google_project_service.api), "acme-prod/gkehub"),
    ])
    error_message = "Fleets, tags and shared metrics must each be asked for."
  }
}

run "further_grants_go_only_to_the_project_that_asks" {
  variables {
    managed_projects = {
      acme-prod = { fleet = true, resource_manager_tags = true, share_metrics = true }
      acme-host = { share_metrics = true }
    }
  }

  assert {
    condition = alltrue([
      for id, role in google_project_iam_custom_role.writer : alltrue([
        contains(role.permissions, "gkehub.memberships.create") == (id == "acme-prod"),
        contains(role.permissions, "gkehub.memberships.delete") == (id == "acme-prod"),
        contains(keys(google_project_service.api), "${id}/gkehub") == (id == "acme-prod"),
      ])
    ])
    error_message = "fleet must enable the API and allow memberships, in that project alone."
  }

  assert {
    condition = [for grant in google_project_iam_member.tag_user : "${grant.project} ${grant.role} ${grant.member}"] == [
      "acme-prod roles/resourcemanager.tagUser serviceAccount:gker-reconcile@acme-host.iam.gserviceaccount.com",
    ]
    error_message = "resource_manager_tags must let reconcile use that project's tags."
  }

  assert {
    condition     = [for link in google_monitoring_monitored_project.managed : "${link.name} in ${link.metrics_scope}"] == ["acme-prod in acme-host"]
    error_message = "share_metrics must add a project to the host's scope, which already holds the host."
  }
}

run "failed_tasks_and_sinks_are_noticed" {
  assert {
    condition = alltrue([
      for alert, parts in {
        tasks = ["queue/task_attempt_count", "queue_id=\"${google_cloud_tasks_queue.wake_ups.name}\"", "response_code!=\"ok\""]
        sinks = ["exports/error_count", "name=\"${google_logging_project_sink.gke["acme-prod"].name}\"", "topic_id=\"gker-events\""]
        } : alltrue([
          for part in parts :
          strcontains(join(" ", google_monitoring_alert_policy.failures[alert].conditions[*].condition_threshold[0].filter), part)
      ])
    ])
    error_message = "The alerts must watch this deployment's queue, sinks and topic."
  }

  assert {
    condition = toset([for grant in google_project_iam_member.prober : "${grant.project} ${grant.role} ${grant.member}"]) == toset([
      for id in ["acme-prod", "acme-test"] : "${id} roles/logging.logWriter group:platform@example.com"
    ])
    error_message = "Operators, and only they, must be able to write the entry that probes a sink."
  }
}

run "deadlines_fit_the_timeout_and_the_timeout_fits_the_lease" {
  assert {
    condition = alltrue([
      for function in local.deployed :
      function.service_config[0].timeout_seconds > sum([
        for name in ["readDeadline", "writeDeadline"] :
        tonumber(regex("${name}: (\\d+) \\* SECOND", file("../../shared/plan/core/timing.ts"))[0])
      ])
    ])
    error_message = "A read and a write must fit in a function's timeout."
  }

  assert {
    condition = alltrue([
      for function in local.deployed :
      function.service_config[0].timeout_seconds < tonumber(regex("lease: (\\d+) \\* SECOND", file("../../shared/plan/core/timing.ts"))[0])
    ])
    error_message = "A function must time out before its lease ends."
  }

  assert {
    condition = alltrue([
      for name, subscription in google_pubsub_subscription.push :
      subscription.ack_deadline_seconds > local.deployed[local.subscriptions[name].function].service_config[0].timeout_seconds
    ])
    error_message = "Pub/Sub must wait longer than a function may run."
  }
}

run "every_event_reaches_its_function" {
  assert {
    condition = { for name, subscription in google_pubsub_subscription.push : subscription.topic => local.subscriptions[name].function } == {
      "projects/acme-host/topics/gker-work"              = "reconcile"
      "projects/acme-host/topics/gker-sweep"             = "sweep"
      "projects/acme-host/topics/gker-events"            = "onGkeEvent"
      "projects/acme-prod/topics/gker-notifications-111" = "onGkeEvent"
    }
    error_message = "A topic goes to the wrong function."
  }

  assert {
    condition = alltrue([
      for name, subscription in google_pubsub_subscription.push : alltrue([
        subscription.push_config[0].oidc_token[0].service_account_email == "gker-push@acme-host.iam.gserviceaccount.com",
        subscription.expiration_policy[0].ttl == "",
        subscription.retry_policy[0].minimum_backoff == "10s",
        subscription.dead_letter_policy[0].dead_letter_topic == google_pubsub_subscription.dead_letter.topic,
        google_pubsub_subscription_iam_member.dead_lettering[name].subscription == subscription.name,
      ])
    ]) && google_pubsub_subscription.dead_letter.expiration_policy[0].ttl == ""
    error_message = "Every subscription must authenticate, back off, keep its dead letters and never expire."
  }

  assert {
    condition = alltrue([
      for id in ["acme-prod", "acme-test"] : alltrue([
        google_logging_project_sink.gke[id].destination == "pubsub.googleapis.com/projects/acme-host/topics/gker-events",
        strcontains(google_logging_project_sink.gke[id].filter, "protoPayload.serviceName=\"container.googleapis.com\")"),
        strcontains(google_logging_project_sink.gke[id].filter, "OR logName=\"projects/${id}/logs/container.googleapis.com%2Fnotifications\""),
      ])
    ])
    error_message = "Each managed project's sink must carry GKE's audit entries and its notifications."
  }

  assert {
    condition = {
      for entry, function in local.deployed :
      entry => "${function.event_trigger[0].retry_policy} ${function.event_trigger[0].trigger_region}" if length(function.event_trigger) > 0
    } == { onSpecWrite = "RETRY_POLICY_RETRY europe-west1" }
    error_message = "Only onSpecWrite has a trigger, with retries, where the database is."
  }

  assert {
    condition = alltrue([
      for entry, function in local.deployed : alltrue([
        function.service_config[0].min_instance_count == 0,
        function.service_config[0].environment_variables.GKER_READ_ONLY == "false",
        jsondecode(function.service_config[0].environment_variables.GKER_MANAGED_PROJECTS) == { acme-prod = "222", acme-test = "222" },
        contains(keys(function.service_config[0].environment_variables), "GKER_TASK_QUEUE") == contains(["reconcile", "onSpecWrite"], entry),
        function.service_config[0].environment_variables.GKER_WRITES_PER_MINUTE == "450",
        function.service_config[0].environment_variables.NODE_OPTIONS == "--max-semi-space-size=16",
      ])
    ])
    error_message = "Every function must scale to zero and know the managed projects; only reconcile and onSpecWrite have the queue."
  }
}

run "destroying_the_module_leaves_clusters_apis_and_specs" {
  assert {
    condition     = alltrue([for api in google_project_service.api : !api.disable_on_destroy && !api.disable_dependent_services])
    error_message = "No API may be disabled."
  }

  assert {
    condition = alltrue([
      google_firestore_database.this[0].deletion_policy == "ABANDON",
      google_firestore_database.this[0].delete_protection_state == "DELETE_PROTECTION_ENABLED",
      google_firestore_database.this[0].point_in_time_recovery_enablement == "POINT_IN_TIME_RECOVERY_ENABLED",
    ])
    error_message = "The database must be kept, protected and recoverable."
  }

  assert {
    condition = length([
      for file in fileset(path.module, "*.tf") : file
      if can(regex("resource \"google_(container_\\w+|compute_\\w+|project|firestore_document)\"", file("${path.module}/${file}")))
    ]) == 0
    error_message = "The module must own no cluster, network, project or spec."
  }
}

run "the_database_is_backed_up_daily_for_two_weeks" {
  assert {
    condition = [
      for schedule in google_firestore_backup_schedule.daily :
      [schedule.project, schedule.database, schedule.retention, length(schedule.daily_recurrence)]
    ] == [["acme-host", "(default)", "1209600s", 1]]
    error_message = "There must be one daily schedule, on the module's database."
  }
}

run "backups_can_be_switched_off" {
  command = plan

  variables {
    backup_retention_days = 0
  }

  assert {
    condition     = length(google_firestore_backup_schedule.daily) == 0
    error_message = "No backup may be scheduled."
  }
}

run "a_retention_past_firestores_limit_is_refused" {
  command = plan

  variables {
    backup_retention_days = 99
  }

  expect_failures = [var.backup_retention_days]
}

run "a_restored_database_is_only_observed_and_is_backed_up_in_turn" {
  command = plan

  variables {
    database              = "gker-restored"
    create_database       = false
    read_only             = true
    backup_retention_days = 98
  }

  plan_options {
    replace = [google_cloudfunctions2_function.this["onSpecWrite"], google_cloud_run_service_iam_member.invoker["onSpecWrite"]]
  }

  assert {
    condition = alltrue([
      for function in local.deployed :
      function.service_config[0].environment_variables.GKER_DATABASE == "gker-restored" &&
      function.service_config[0].environment_variables.GKER_READ_ONLY == "true"
    ])
    error_message = "A function must learn of the database and of the read-only switch in one revision."
  }

  assert {
    condition     = [for schedule in google_firestore_backup_schedule.daily : "${schedule.database} ${schedule.retention}"] == ["gker-restored 8467200s"]
    error_message = "The schedule must move to the restored database."
  }
}

run "cluster_deletion_can_be_withheld" {
  variables {
    allow_cluster_deletion = false
  }

  assert {
    condition     = google_project_iam_custom_role.writer["acme-prod"].permissions == toset(["container.clusters.create", "container.clusters.update"])
    error_message = "Reconcile must not be able to delete a cluster."
  }
}

run "a_read_only_trial_grants_no_write" {
  variables {
    read_only        = true
    managed_projects = { acme-prod = { fleet = true, resource_manager_tags = true }, acme-test = {} }
  }

  assert {
    condition     = keys(google_project_iam_custom_role.writer) == ["acme-prod", "acme-test"]
    error_message = "The writer's role must stay, or its id could not be used when the trial ends."
  }

  assert {
    condition = alltrue([
      length(google_project_iam_member.tag_user) == 0,
      length(google_project_iam_member.writer) == 0,
      length(google_project_iam_member.metrics) == 0,
      length(google_service_account_iam_member.node_account) == 0,
    ])
    error_message = "Nobody may change GKE, read metrics or act as a node's account."
  }

  assert {
    condition = length(google_project_iam_custom_role.reader) == 2 && alltrue(flatten([
      for role in google_project_iam_custom_role.reader : [for name in role.permissions : can(regex("\\.(get|list)$", name))]
    ]))
    error_message = "The role that is still granted may only get and list."
  }

  assert {
    condition = alltrue([
      for function in local.deployed : function.service_config[0].environment_variables.GKER_READ_ONLY == "true"
    ])
    error_message = "Every function must know that it only observes."
  }
}

run "an_existing_database_in_another_location" {
  command = plan

  variables {
    create_database   = false
    database          = "platform"
    database_location = "eur3"
  }

  assert {
    condition     = length(google_firestore_database.this) == 0 && google_firestore_field.history_expiry.database == "platform"
    error_message = "The database must be used, not created."
  }

  assert {
    condition = alltrue([
      for field in [google_firestore_field.history_expiry, google_firestore_field.rollouts_expiry] :
      field.database == "platform" && field.field == "expiresAt" && length(field.ttl_config) == 1
    ])
    error_message = "History and rollouts must expire in that database too."
  }

  assert {
    condition = alltrue([
      for trigger in local.deployed["onSpecWrite"].event_trigger :
      trigger.trigger_region == "eur3" && contains([for filter in trigger.event_filters : filter.value], "platform")
    ])
    error_message = "The trigger must follow the database."
  }

  assert {
    condition = alltrue([
      for grant in google_project_iam_member.host :
      grant.condition[0].expression == "resource.name == \"projects/acme-host/databases/platform\"" if startswith(grant.role, "roles/datastore.")
    ])
    error_message = "Access must be to that database alone."
  }
}

run "the_host_may_be_managed_and_projects_may_share_a_node_account" {
  command = plan

  variables {
    managed_projects = {
      acme-host = { node_service_accounts = ["gke-nodes@acme-prod.iam.gserviceaccount.com"] }
      acme-prod = { node_service_accounts = ["gke-nodes@acme-prod.iam.gserviceaccount.com"] }
    }
  }

  assert {
    condition     = length(google_service_account_iam_member.node_account) == 1
    error_message = "One grant must not be managed twice."
  }
}

run "mistaken_input_is_refused" {
  command = plan

  variables {
    region           = "europe-west1-b"
    managed_projects = { "481516234200" = {} }
    operators        = ["allAuthenticatedUsers"]
    viewers          = ["domain:example.com"]
  }

  expect_failures = [var.region, var.managed_projects, var.operators, var.viewers]
}

run "a_missing_bundle_is_named" {
  command = plan

  variables {
    bundle_dir = "tests/nothing-here"
  }

  expect_failures = [data.archive_file.bundle]
}

run "the_pace_reaches_the_functions" {
  command = plan

  variables {
    writes_per_minute = 900
  }

  assert {
    condition     = alltrue([for function in local.deployed : function.service_config[0].environment_variables.GKER_WRITES_PER_MINUTE == "900"])
    error_message = "Every function must get writes_per_minute."
  }
}

run "a_pace_of_nothing_is_refused" {
  command = plan

  variables {
    writes_per_minute = 0
  }

  expect_failures = [var.writes_per_minute]
}

run "notices_are_off_by_default" {
  assert {
    condition = alltrue([
      output.notices_topic == null,
      !contains(keys(local.deployed), "notify"),
      !contains(keys(google_service_account.this), "gker-notify"),
      !contains(keys(google_project_service.api), "acme-host/secretmanager"),
      !contains(keys(google_monitoring_alert_policy.from_logs), "notices"),
      length(google_secret_manager_secret_iam_member.webhook) == 0,
      alltrue([for function in local.deployed : !contains(keys(function.service_config[0].environment_variables), "GKER_NOTICES_TOPIC")]),
    ])
    error_message = "Without var.notices there must be no topic, function, account, grant or alert for them."
  }
}

run "notices_without_a_webhook_only_reach_the_topic" {
  variables {
    notices = {}
  }

  assert {
    condition = alltrue([
      output.notices_topic == "projects/acme-host/topics/gker-notices",
      !contains(keys(local.deployed), "notify"),
      alltrue([for function in local.deployed : function.service_config[0].environment_variables.GKER_NOTICES_TOPIC == "gker-notices"]),
      [for grant in google_pubsub_topic_iam_member.this : regex(":(.+)@", grant.member)[0] if grant.topic == "gker-notices"] == ["gker-sweep"],
    ])
    error_message = "The functions must know the topic, and only the sweep may publish to it."
  }
}

run "each_webhook_has_a_subscription_and_a_secret" {
  variables {
    notices = { webhooks = { ops = { secret = "slack-url", format = "slack" }, pager = { secret = "pager-url", format = "cloudevents" } } }
  }

  assert {
    condition = alltrue([
      for id, webhook in jsondecode(local.deployed.notify.service_config[0].environment_variables.GKER_WEBHOOKS) :
      google_pubsub_subscription.push[id].topic == output.notices_topic &&
      google_pubsub_subscription.push[id].push_config[0].push_endpoint == local.deployed.notify.service_config[0].uri &&
      google_pubsub_subscription.push[id].dead_letter_policy[0].max_delivery_attempts == 100 &&
      contains([for volume in local.deployed.notify.service_config[0].secret_volumes : "${volume.mount_path}/${volume.secret}"], webhook.file)
    ]) && length(jsondecode(local.deployed.notify.service_config[0].environment_variables.GKER_WEBHOOKS)) == 2
    error_message = "Each webhook must be pushed its notices, and find its URL in a mounted secret."
  }

  assert {
    condition = toset([for grant in google_secret_manager_secret_iam_member.webhook : "${regex(":(.+)@", grant.member)[0]} ${grant.secret_id}"]) == toset([
      "gker-notify slack-url", "gker-notify pager-url",
      ]) && !anytrue([
      for grant in concat(values(google_project_iam_member.host), values(google_project_iam_member.reader)) : strcontains(grant.member, "gker-notify")
    ]) && !anytrue([for grant in google_pubsub_topic_iam_member.this : strcontains(grant.member, "gker-notify")])
    error_message = "Only notify may read the secrets, and it may do nothing else."
  }
}

run "a_url_in_place_of_a_secret_is_refused" {
  command = plan

  variables {
    notices = { webhooks = { ops = { secret = "https://hooks.example.com/abc", format = "slack" } } }
  }

  expect_failures = [var.notices]
}
