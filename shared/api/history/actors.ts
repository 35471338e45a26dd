import type { Event } from "./events.ts";

/** `ana as ana@acme.com`: the stated name, and the account if that is known and another. */
export function showActor({ actor, account = actor, revision }: Event): string | undefined {
  const stated = revision?.author ?? actor;
  return stated === account ? stated : `${stated} as ${account}`;
}
