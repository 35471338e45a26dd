/** What the console is given by whoever starts it. */
import type { MirrorPorts } from "../../../shared/api/mirror/source.ts";
import type { Refusal } from "../../../shared/api/core/result.ts";

export interface ConsoleOptions extends MirrorPorts {
  /** The installation in words. */
  target: string;
  /** The name that history records. */
  user: string;
  readOnly: boolean;
  /** 0 is any free one. */
  port: number;
  /** The command line's words for a refusal, and its remedy for an error of the store, if it has one. */
  explain: (refusal: Refusal) => string;
  advise: (error: unknown) => string | undefined;
}
