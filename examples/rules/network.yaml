# CIS 5.6.3
apiVersion: gke-reconciler/v1
kind: Rule
metadata: {name: closed-control-plane}
spec:
  kind: Cluster
  require: >-
    cel.bind(ip, cluster.controlPlaneEndpointsConfig.ipEndpointsConfig,
    !ip.enabled || (ip.authorizedNetworksConfig.enabled &&
    !ip.authorizedNetworksConfig.cidrBlocks.exists(block, block.cidrBlock.endsWith("/0"))))
  message: Limit the control plane to authorised networks other than 0.0.0.0/0, or switch its IP endpoints off.
  action: deny
  severity: critical
---
# CIS 5.6.2
apiVersion: gke-reconciler/v1
kind: Rule
metadata: {name: alias-ips}
spec:
  kind: Cluster
  require: '!cluster.ipAllocationPolicy.useRoutes && cluster.ipAllocationPolicy.useIpAliases'
  message: Use a VPC-native cluster. One with routes must be replaced.
  action: deny
  severity: critical
---
# CIS 5.6.5
apiVersion: gke-reconciler/v1
kind: Rule
metadata: {name: private-nodes}
spec:
  kind: Cluster
  require: >-
    cluster.nodePools.all(pool, pool.networkConfig.enablePrivateNodes ||
    (!has(pool.networkConfig.enablePrivateNodes) && cluster.networkConfig.defaultEnablePrivateNodes)) &&
    (size(cluster.nodePools) > 0 || cluster.networkConfig.defaultEnablePrivateNodes)
  message: Set networkConfig.defaultEnablePrivateNodes, and leave no pool with public addresses.
  action: deny
  severity: high
---
# CIS 5.6.7
apiVersion: gke-reconciler/v1
kind: Rule
metadata: {name: network-policy}
spec:
  kind: Cluster
  require: >-
    cluster.autopilot.enabled || cluster.networkConfig.datapathProvider == "ADVANCED_DATAPATH" ||
    (cluster.networkPolicy.enabled && !cluster.addonsConfig.networkPolicyConfig.disabled)
  message: Use Dataplane V2, or switch on networkPolicy and its add-on, or NetworkPolicies do nothing.
  action: warn
  severity: high
