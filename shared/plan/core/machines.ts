/** One machine of a type, as Compute gives it, or several together. This type is stored as it stands. */
export interface MachineSize {
  cpus: number;
  memoryMb: number;
  gpus: number;
}

/** The nodes of one pool. This type is stored as it stands. */
export interface Machines {
  type: string;
  /** The type's full name in one of the pool's zones, for Compute. */
  source: string;
  nodes: number;
  /** The GPUs that the pool attaches to each node. */
  gpus: number;
  taints: string[];
}
