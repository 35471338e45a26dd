/** "An upgrade inside one of GKE's maintenance exclusions of the scope NO_UPGRADES waits until that ends, or for approve." */
import { TIMING } from "../../../shared/plan/core/timing.ts";
import { CLUSTER_DOC } from "../model/fleet.ts";
import { type Diary, docOf, revisionsIn, type Sent, wasApproved, wasOvertaken } from "./diary.ts";

export const NO_UPGRADES = "NO_UPGRADES";

export function checkUpgrade(diary: Diary, sent: Sent) {
  const { request, began, calledAt, pool } = sent;
  if (!request.nodeVersion && !request.update?.desiredMasterVersion) return;
  const docs = revisionsIn(diary, began, calledAt).map((each) => (pool ? docOf(each, pool.name) : CLUSTER_DOC));
  for (const { setAt, from, to, scope } of diary.exclusions) {
    // "Clocks must agree within 5 s."
    const isInside = from + TIMING.skew < began && !wasOvertaken(diary, sent, from) && calledAt + TIMING.skew < to;
    if (scope !== NO_UPGRADES || !isInside) continue;
    // An approval is "for that exclusion alone". An upgrade that waits for a window asks for it beforehand.
    const hadWindow = revisionsIn(diary, setAt, from).some((each) => docs.some((doc) => each[doc]?.policy.window));
    diary.expect(
      wasApproved(diary, sent, docs, (hadWindow ? setAt : from) - TIMING.skew),
      "an upgrade inside a NO_UPGRADES exclusion waits for approval",
      () => `${sent.rpc} of ${docs[0]}, in an exclusion since ${new Date(from).toISOString()}`,
    );
  }
}
