export interface Finding {
  /** `unknown`: the check could not be made. */
  result: "ok" | "warning" | "failed" | "unknown";
  message: string;
  remedy?: string;
}

export type Check = { check: string } & Finding;

/** How the caller says what depends on where it runs. */
export interface Wording {
  /** A command to suggest, such as `sweep --wait`, in full. */
  command(words: string): string;
  duration(milliseconds: number): string;
  /** The remedy for a part that has stopped, given the one for Google Cloud. */
  restart(inCloud: string): string;
  /** The remedy for an error of the caller's own access. */
  access(error: unknown): string | undefined;
}

export interface DoctorOptions {
  wording: Wording;
  /** How long to wait for the probes, in milliseconds. */
  timeout: number;
  /** Ends that wait. The probes are still cleaned up. */
  interrupt?: AbortSignal;
  /** Why nothing is running, when that is known. */
  idle?: string;
}

export const ok = (message: string): Finding => ({ result: "ok", message });
export const failed = (message: string, remedy?: string): Finding => ({ result: "failed", message, remedy });
export const unknown = (message: string, remedy?: string): Finding => ({ result: "unknown", message, remedy });
