# CIS 5.5.6 and 5.5.7
apiVersion: gke-reconciler/v1
kind: Rule
metadata: {name: verified-boot}
spec:
  kind: NodePool
  require: >-
    pool.config.shieldedInstanceConfig.enableIntegrityMonitoring &&
    pool.config.shieldedInstanceConfig.enableSecureBoot
  message: Switch on integrity monitoring and secure boot in config.shieldedInstanceConfig.
  action: warn
  severity: medium
---
# CIS 5.5.2 and 5.5.3
apiVersion: gke-reconciler/v1
kind: Rule
metadata: {name: self-healing-nodes}
spec:
  kind: NodePool
  require: 'pool.management.autoRepair && pool.management.autoUpgrade'
  message: Switch on management.autoRepair and autoUpgrade.
  action: deny
  severity: high
---
# CIS 5.5.5
apiVersion: gke-reconciler/v1
kind: Rule
metadata: {name: shielded-nodes}
spec:
  kind: Cluster
  require: 'cluster.shieldedNodes.enabled'
  message: Switch shieldedNodes on, so that no other machine can join as a node.
  action: deny
  severity: high
---
# CIS 5.5.1
apiVersion: gke-reconciler/v1
kind: Rule
metadata: {name: container-optimised-os}
spec:
  kind: NodePool
  require: >-
    cel.bind(image, pool.config.imageType.upperAscii(),
    image == "COS_CONTAINERD" || image.startsWith("WINDOWS"))
  message: Use the image type COS_CONTAINERD for Linux nodes.
  action: warn
  severity: high
