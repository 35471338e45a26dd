/**
 * Input that passes these limits is refused. They keep a cluster's status and controller state within one Firestore
 * document.
 */
export const LIMITS = {
  fileBytes: 16 * 1024 * 1024,
  /** A Terraform state or plan, most of which is other resources. Values are counted by their commas and brackets. */
  terraformBytes: 128 * 1024 * 1024,
  terraformValues: 10_000_000,
  /** A key takes far more memory than a value. */
  terraformKeys: 3_000_000,
  /** In one map or list of a cluster or pool. */
  terraformMembers: 1000,
  /** The values that are set in all clusters and pools of the file. About 12,000 ordinary ones have that many. */
  terraformSettings: 1_000_000,
  /** `gcloud` writes about 20 KiB for a cluster with three pools, and `kubectl` about as much for a pod. */
  savedBytes: 256 * 1024 * 1024,
  yamlAliases: 10_000,
  /** Levels of maps and lists in one document. Firestore stores 20. */
  nesting: 20,
  documentBytes: 256 * 1024,
  poolsPerCluster: 200,
  /** Documents that say `state: absent` count toward none of a cluster's other limits. */
  absentPoolsPerCluster: 800,
  /** A cluster's document and those of its pools, together. */
  clusterBytes: 1024 * 1024,
  /** The keys of all labels, taints and other maps of a cluster and its pools, which we must remember. */
  clusterKeyBytes: 128 * 1024,
  /** What rollouts hold on one cluster. The bytes are half of the document that also has its pauses and approvals. */
  heldPaths: 5000,
  heldBytes: 512 * 1024,
  wavesPerStrategy: 20,
  checksPerStrategy: 20,
  ruleCharacters: 4000,
  ruleMessageCharacters: 500,
  exceptionsPerRule: 1000,
  /** A strategy's spec, which is copied into each of its rollouts. */
  strategyBytes: 64 * 1024,
  /** The longest soak or deadline. */
  strategyDays: 365,
} as const;
