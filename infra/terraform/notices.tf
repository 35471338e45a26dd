# Notices, which are off unless var.notices is set. The function, its subscriptions and the topic join the others.

locals {
  has_notices = var.notices != null
  webhooks    = local.has_notices ? var.notices.webhooks : {}

  # One for each webhook, so that a dead one repeats nothing to the others.
  webhook_subscriptions = { for name, webhook in local.webhooks : "gker-notices-${name}" => merge(webhook, { name = name }) }

  notice_environment = {
    GKER_NOTICES_TOPIC = "gker-notices"
  }

  # A volume that names no version holds the latest, in a file that is named after the secret.
  webhook_environment = {
    GKER_WEBHOOKS = jsonencode({ for id, hook in local.webhook_subscriptions : id => { format = hook.format, file = "/secrets/${hook.secret}/${hook.secret}" } })
  }

  webhook_secrets = toset([for webhook in values(local.webhooks) : webhook.secret])
}

# The secrets are the user's own, so that no URL enters Terraform's state.
resource "google_secret_manager_secret_iam_member" "webhook" {
  for_each  = local.webhook_secrets
  project   = var.host_project
  secret_id = each.key
  role      = "roles/secretmanager.secretAccessor"
  member    = local.member["gker-notify"]

  depends_on = [google_project_service.api]
}

# The grants may come long after the module's first apply, and a function checks them when it is deployed.
resource "time_sleep" "webhook_secrets" {
  count           = length(local.webhook_secrets) > 0 ? 1 : 0
  create_duration = "60s"
  triggers        = { secrets = join(" ", local.webhook_secrets) }

  depends_on = [google_secret_manager_secret_iam_member.webhook]
}
