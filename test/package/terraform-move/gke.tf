# The team's root module. terraform-move.test.ts deletes this file, as the migration page says.
module "gke" {
  source   = "./cluster"
  for_each = { eu = "us-central1-a", "us.\"east\"" = "us-central1" }
  name     = substr(each.key, 0, 2)
  location = each.value
  channel  = each.key == "eu" ? "REGULAR" : null
  pools = {
    web   = { size = 2 }
    batch = { max = 5, spot = true, taints = { only = "batch" } }
  }
}
