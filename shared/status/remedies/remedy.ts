import type { Reason } from "../reasons.ts";

/** A reason's row in docs/reference/reasons.md. Each text is Markdown without its last full stop, and links start from `docs/`. */
export interface Remedy {
  meaning: string;
  /** When the step is tried again by itself. */
  retry?: string;
  /** In a command, `NAME` stands for the resource and `ID` for the rollout. */
  remedy: string;
}

export type Remedies = Partial<Record<Reason, Remedy>>;
