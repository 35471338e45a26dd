import { TIMING } from "../../shared/plan/core/timing.ts";
import { DELAY_RANGES, isStalled } from "../../shared/reconcile/errors.ts";
import { showDuration } from "../../shared/spec/time.ts";
import { AT_REST, UNDER_WAY } from "../../shared/status/remedies/calm.ts";
import { HELD } from "../../shared/status/remedies/held.ts";
import type { Remedies } from "../../shared/status/remedies/remedy.ts";
import { STALLED_BY_GKE, STALLED_BY_SPEC } from "../../shared/status/remedies/stalled.ts";
import { page, table } from "./markdown.ts";

function reasonTable(remedies: Remedies, advice = "What to do"): string {
  const entries = Object.entries(remedies);
  const ifRetried = (cell: string): string[] => (entries.some(([, { retry }]) => retry) ? [cell] : []);
  const rows = entries.map(([reason, { meaning, retry = "", remedy }]) =>
    [`\`${reason}\``, meaning, ...ifRetried(retry), remedy].map((cell) => cell.replaceAll("](", "](../")),
  );
  return table(["Reason", "Meaning", ...ifRetried("Retry"), advice], rows);
}

function retryRow(kind: keyof typeof DELAY_RANGES): string[] {
  const from = Array.from({ length: 20 }, (_, index) => index + 1).find((attempts) => isStalled(kind, attempts));
  const stalled = from === undefined ? "Never" : from === 1 ? "At once" : `After ${from} failures`;
  const name = kind.replace(/^./, (letter) => letter.toUpperCase());
  return [name, ...DELAY_RANGES[kind].map((timer) => showDuration(TIMING[timer])), stalled];
}

export const reasonReference = (): string =>
  page(
    "# Reasons",
    "Every reason that [status](../operating.md#status) can give, with its remedy. `npm run reference` writes this page from the tables that the console shows too.",
    "## Stalled by the spec",
    reasonTable(STALLED_BY_SPEC),
    "## Stalled by GKE or the deployment",
    reasonTable(STALLED_BY_GKE),
    "## Held",
    reasonTable(HELD),
    "## Under way",
    "These pass by themselves, and raise no alert unless they become `Stalled`.",
    reasonTable(UNDER_WAY, "If it lasts"),
    "## At rest, and the `Ready` condition",
    reasonTable(AT_REST),
    "## Retries",
    "A refused or failed step is tried again by itself. Each delay doubles, up to the longest, and has some jitter. A change of the spec or `gker reconcile` ends the delay. So does a change of the cluster's version, channel, zones, workload identity or network policy, on which GKE's answer may depend.",
    table(
      ["Kind", "First delay", "Longest", "Shown as `Stalled`"],
      (["wait", "retry", "throttled", "slow", "stop"] as const).map(retryRow),
    ),
  );
