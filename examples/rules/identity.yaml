# CIS 5.2.2
apiVersion: gke-reconciler/v1
kind: Rule
metadata: {name: workload-identity}
spec:
  kind: Cluster
  require: >-
    cluster.workloadIdentityConfig.workloadPool != "" &&
    cluster.nodePools.all(pool, pool.config.workloadMetadataConfig.mode == "GKE_METADATA")
  message: Set workloadIdentityConfig.workloadPool, and GKE_METADATA on each pool, or pods can act as their nodes.
  action: deny
  severity: critical
---
# CIS 5.2.1
apiVersion: gke-reconciler/v1
kind: Rule
metadata: {name: own-node-account}
spec:
  kind: Cluster
  require: >-
    cluster.nodePools.all(pool, pool.config.serviceAccount != "default") &&
    (!cluster.autoscaling.enableNodeAutoprovisioning ||
    cluster.autoscaling.autoprovisioningNodePoolDefaults.serviceAccount != "default")
  message: Give each pool, and auto-provisioning, a service account other than Compute Engine's default.
  action: deny
  severity: critical
---
# CIS 5.8.4
apiVersion: gke-reconciler/v1
kind: Rule
metadata: {name: no-legacy-abac}
spec:
  kind: Cluster
  require: '!cluster.legacyAbac.enabled'
  message: Switch legacyAbac off, since it grants access past RBAC.
  action: deny
  severity: critical
---
# CIS 5.8.2
apiVersion: gke-reconciler/v1
kind: Rule
metadata: {name: no-client-certificate}
spec:
  kind: Cluster
  require: >-
    cluster.masterAuth.clientCertificate == "" &&
    !cluster.masterAuth.clientCertificateConfig.issueClientCertificate
  message: Do not issue a client certificate, since it cannot be revoked by itself.
  action: deny
  severity: high
