import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { TIMING } from "../../shared/plan/core/timing.ts";
import { delayAfter, type RetryPolicy } from "../../shared/reconcile/errors.ts";
import { type Reason, REASONS } from "../../shared/status/reasons.ts";
import { remedyFor } from "../../shared/status/remedies/all.ts";
import { HOUR, MINUTE, SECOND } from "../support/world.ts";

const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
const captures = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, found = ""]) => found);
const reference = read("docs/reference/reasons.md");

test("the reference has one entry for each reason, and for no other", () => {
  expect(captures(reference, /^\| `(\w+)` \| \S.* \| \S.* \|$/gm).sort()).toEqual(Object.keys(REASONS).sort());
});

test("a remedy outside the reference has no link, and its commands name their resource and rollout", () => {
  const subject = { name: "shop/web", cluster: "shop", rollout: "0a1b" };
  const remedies = (Object.keys(REASONS) as Reason[]).map((reason) => remedyFor(reason, subject));
  expect(remedies.filter((remedy) => /\]\(|\bNAME\b|\bID\b/.test(remedy))).toEqual([]);
  expect(remedyFor("RolloutSkipped", subject)).toContain("`gker rollout resume 0a1b --cluster shop`");
  expect(remedyFor("RepairNeedsApproval", subject)).toContain("`gker approve shop/web --repairs`");
});

test.each<RetryPolicy>(["wait", "retry", "throttled", "slow", "stop"])(
  "its delays for %s are the real ones",
  (action) => {
    const units: Record<string, number> = { s: SECOND, m: MINUTE, h: HOUR, d: 24 * HOUR };
    const row = captures(reference, new RegExp(`^\\| ${action} (\\| \\d.*)$`, "gim")).join();
    const stated = [...row.matchAll(/(\d+)([smhd])\b/g)].map(
      ([, count, unit = ""]) => Number(count) * (units[unit] ?? 0),
    );
    // Jitter only adds, so the least of many draws is the delay itself.
    const least = (attempts: number) =>
      Math.min(...Array.from({ length: 300 }, (_, seed) => delayAfter(action, attempts, `${seed}`, TIMING)));
    expect(stated).toHaveLength(2);
    [least(1), least(30)].forEach((delay, index) => expect(delay / (stated[index] ?? 0)).toBeCloseTo(1, 1));
  },
);
