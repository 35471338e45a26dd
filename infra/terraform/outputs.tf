output "gker_environment" {
  description = "The environment variables that point gker at this deployment."
  value       = { GKER_HOST_PROJECT = var.host_project, GKER_DATABASE = local.database }
}

output "service_accounts" {
  description = "The e-mail address of each account, by its id."
  value       = local.email
}

output "work_topic" {
  description = "Publishing {\"resource\": NAME} here starts a pass."
  value       = local.topic_ids.work
}

output "notices_topic" {
  description = "Each notice is a CloudEvent on this topic. It is null while notices are off."
  value       = lookup(local.topic_ids, "notices", null)
}

output "notification_topics" {
  description = "By project, the topic for a cluster's notificationConfig.pubsub.topic."
  value       = local.notification_topic_ids
}

output "dashboard" {
  description = "The resource name of the Cloud Monitoring dashboard."
  value       = google_monitoring_dashboard.this.id
}
