/** An action that has been worked out from a fresh read of the store, and not yet carried out. */
import type { ApiPorts } from "../../../shared/api/ports.ts";
import type { Report } from "../../../shared/api/report.ts";
import { ok, refuse, type Result } from "../../../shared/api/result.ts";
import type { Confirmation, Preview } from "../../protocol/actions.ts";

export interface Actor extends ApiPorts {
  user: string;
}

export interface Prepared {
  preview: Preview;
  /** The keys that it writes, so that the page shows its effect at once. */
  touches: string[];
  /** Gives a sentence that says what was done. */
  perform: (confirmation: Confirmation) => Promise<Result<string>>;
}

/** The binding of an action that is as safe when things have changed since its preview. */
export const UNBOUND = "any";

const LISTED = 30;

export const previewOf = (title: string, rest: Partial<Preview>): Preview => ({
  title,
  lines: [],
  warnings: [],
  steps: [],
  ...rest,
  lists: (rest.lists ?? [])
    .filter(({ items }) => items.length > 0)
    .map(({ title: heading, items }) => ({
      title: heading,
      items: items.length > LISTED ? [...items.slice(0, LISTED), `and ${items.length - LISTED} more`] : items,
    })),
});

export function reported({ stoppedBy }: Report, message: string): Result<string> {
  if (stoppedBy?.kind === "error") throw stoppedBy.error;
  return stoppedBy ? refuse(stoppedBy) : ok(message);
}
