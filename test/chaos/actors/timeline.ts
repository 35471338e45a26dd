/** The first part of a seed: who does what to which cluster, and when, while the faults last. */
import { viewCluster } from "../../../shared/api/status/view.ts";
import { createFaults } from "../harness/faults.ts";
import type { Random } from "../harness/random.ts";
import { MINUTE, type Scheduler, SECOND, START } from "../harness/scheduler.ts";
import type { Ledger } from "../oracles/ledger.ts";
import { createAuthors } from "./authors.ts";
import type { Actions, Context } from "./context.ts";
import { createExternalActors } from "./external.ts";
import { createOldJobs } from "./old-jobs.ts";
import { createOnCall } from "./on-call.ts";
import { createOperators } from "./operators.ts";

/** With no fault that delays a pass, an edit must not have to wait for a drift check. */
function expectPromptness(scheduler: Scheduler, ledger: Ledger) {
  const { declared, shape } = ledger;
  scheduler.at(scheduler.now() + 30 * SECOND, async () => {
    if (ledger.declared !== declared) return;
    const { resources } = await viewCluster(scheduler.store, shape.resource, scheduler.now());
    const seen = resources.every(({ conditions }) => conditions[1]?.reason !== "Pending");
    ledger.expect(seen, "an edit is taken up within seconds");
  });
}

/** Each seed has only some kinds of action, besides plain edits, so that those few meet each other often. */
const someOf = (random: Random, who: string, actions: Actions, share: number) =>
  Object.entries(actions)
    .filter(([what]) => what.startsWith("edits a field") || random.chance(share))
    .map(([what, act]) => ({ what: `${who}: ${what}`, act }));

/** Gives the operators, who may go on approving once the faults have stopped. */
export async function runWithFaults(cast: Omit<Context, "later">) {
  const { scheduler, random, verdict, ledgers } = cast;
  const lasts = random.pick([10, 20, 20, 40]) * MINUTE;
  const isOver = () => scheduler.now() >= START + lasts;
  const later: Context["later"] = (delay, act) => scheduler.at(scheduler.now() + delay, () => !isOver() && act());
  const context = { ...cast, later };
  const faults = createFaults(scheduler, random, lasts, verdict.count);
  const [authors, operators, external] = [
    createAuthors(context),
    createOperators(context),
    createExternalActors(context),
  ];
  const onCall = createOnCall(context, authors, operators, external);
  scheduler.note(`Faults: ${faults.present.join(", ") || "none"}. Reads lag ${ledgers[0]?.readLag} ms.`);
  const actions = [
    ...someOf(random, "user", { ...authors.actions, ...operators.actions }, 0.45),
    ...someOf(random, "external", external.actions, 0.25),
    ...someOf(random, "job", createOldJobs(context, authors).actions, 0.25),
    // In some seeds most of what happens is an incident.
    ...Array.from({ length: random.pick([0, 0, 1, 3]) }).flatMap(() => someOf(random, "on call", onCall.actions, 0.45)),
  ];
  const [first, ...others] = ledgers as [Ledger, ...Ledger[]];
  const inPlay = [first, first];

  async function someoneActs() {
    const [{ what, act }, ledger] = [random.pick(actions), random.pick(inPlay)];
    if ((await act(ledger)) === false) return;
    verdict.count(what);
    if (faults.prompt && what.startsWith("user")) expectPromptness(scheduler, ledger);
  }

  // A pass lasts under a second, so a few actions are timed to land between two of its calls.
  let races = random.between(0, 6);
  scheduler.network = {
    ...faults.network,
    fault(call) {
      const odds = call.name === "gke.getCluster" ? 0.08 : call.name === "gke.write" ? 0.2 : 0;
      if (odds && races > 0 && random.chance(odds) && races--) later(0, someoneActs);
      return faults.network.fault(call);
    },
  };

  function scheduleCluster(ledger: Ledger, arrivesAt: number) {
    if (random.chance(0.25)) external.createCluster(ledger);
    later(arrivesAt, () => {
      if (ledger !== first) inPlay.push(ledger);
      return authors.arrive(ledger);
    });
    if (!ledger.shape.ignoredLabels) return;
    // Labels that come with a pool's creation take effect, so these come late.
    const labelledAt = random.between(lasts / 2, lasts - MINUTE);
    later(labelledAt, () => authors.labelEveryPool(ledger));
    later(random.between(labelledAt, lasts), () => operators.reconcile(ledger));
  }
  scheduleCluster(first, random.spread(1, 3 * MINUTE));
  for (const ledger of others) {
    const arrivesAt = random.between(MINUTE, lasts * 0.8);
    scheduleCluster(ledger, arrivesAt);
    if (random.chance(0.1)) later(arrivesAt - random.spread(100, MINUTE), () => operators.pauseFleet(first));
  }

  for (let left = random.between(4, 18); left > 0; left--) {
    const time = random.between(MINUTE, lasts);
    later(time, someoneActs);
    if (random.chance(0.3)) later(time + random.spread(100, MINUTE), someoneActs);
    later(time + random.spread(SECOND, 5 * MINUTE), () =>
      operators.review(random.pick(inPlay), random.spread(1, MINUTE), random.chance(0.25)),
    );
  }
  await scheduler.advance(lasts);
  return operators;
}
