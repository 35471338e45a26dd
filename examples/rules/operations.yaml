# CIS 5.5.4
apiVersion: gke-reconciler/v1
kind: Rule
metadata: {name: release-channel}
spec:
  kind: Cluster
  require: 'cluster.releaseChannel.channel in ["RAPID", "REGULAR", "STABLE", "EXTENDED"]'
  message: Join a release channel, so that GKE patches the cluster.
  action: deny
  severity: high
---
# CIS 5.3.1
apiVersion: gke-reconciler/v1
kind: Rule
metadata: {name: encrypted-secrets}
spec:
  kind: Cluster
  require: 'cluster.databaseEncryption.state in ["ENCRYPTED", "ALL_OBJECTS_ENCRYPTION_ENABLED"]'
  message: Encrypt Secrets with a Cloud KMS key of your own, in databaseEncryption.
  action: warn
  severity: medium
---
# CIS 5.7.1
apiVersion: gke-reconciler/v1
kind: Rule
metadata: {name: logs-and-metrics}
spec:
  kind: Cluster
  require: >-
    size(cluster.loggingConfig.componentConfig.enableComponents) > 0 &&
    size(cluster.monitoringConfig.componentConfig.enableComponents) > 0
  message: List at least SYSTEM_COMPONENTS in both loggingConfig and monitoringConfig.
  action: warn
  severity: medium
