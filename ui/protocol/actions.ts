/** What a person can do on the page. Each action is previewed, and then confirmed with the preview's `binding`. */
import type { Offer } from "../../shared/api/overview/types.ts";
import type { Step } from "./fleet.ts";

export type Action = Offer;

export interface Preview {
  title: string;
  /** What the action will do, a sentence or two each. */
  lines: string[];
  warnings: string[];
  lists: { title: string; items: string[] }[];
  steps: Step[];
  /** Stands for what was shown. There is none if there is nothing to do. */
  binding?: string;
}

export interface Confirmation {
  action: Action;
  binding: string;
  /** Of a pause. */
  reason?: string;
  /** Of a pause, in milliseconds. */
  duration?: number;
}

/** The answer to a confirmation, and the body of every error. */
export interface Reply {
  message: string;
  /** What the preview showed no longer holds, and nothing was done. */
  stale?: boolean;
}
