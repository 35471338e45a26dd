/** The preview of a rollout's verb: the clusters that it sets in motion, with their values and their steps. */
import { IMPACTS } from "../../fields/impact.ts";
import { pathKey } from "../../plan/core/hold.ts";
import { rolloutResource } from "../../rollout/history.ts";
import { isIn, nextMember } from "../../rollout/member.ts";
import { nextWave, type RolloutVerb } from "../../rollout/orders.ts";
import { clusterInProject } from "../../rollout/record.ts";
import { viewOf } from "../../rollout/view.ts";
import { someOf } from "../../spec/counting.ts";
import { showValue } from "../../spec/json.ts";
import { shortName } from "../../spec/names.ts";
import { showDuration } from "../../spec/time.ts";
import { readMembers } from "../../store/rollouts.ts";
import type { Member } from "../../store/schemas/members.ts";
import type { Rollout } from "../../store/schemas/rollouts.ts";
import type { ForeseeInput } from "../preview/foresee.ts";
import { ok, type Result } from "../core/result.ts";
import { chooseRollout } from "../rollouts/read.ts";
import { steerRollout, type TriedOrder, tryOrder } from "../rollouts/steer.ts";
import { sharedValues } from "../rollouts/values.ts";
import {
  type ActionOf,
  type ActionPorts,
  type ActionPreview,
  boundPreview,
  type Prepared,
  previewOf,
  UNBOUND,
} from "./action.ts";
import { lookAt } from "./live.ts";
import { RUNS_TO_ITS_END } from "./simple.ts";
import { type Reach, reachOf } from "./steer-reach.ts";
import { type Course, knownLeft, wayBack, wayForward } from "./steer-steps.ts";

/** The members as the order leaves them, by what it does to each. */
interface Motion {
  forward: Member[];
  /** The members that the rollout has written to. */
  back: Member[];
  /** The clusters on whose word a promotion goes on. */
  proving: Member[];
  /** The clusters that have the change, and whose paths a pause or a halt no longer holds. */
  freed: Member[];
}

type Words = Pick<ActionPreview, "lines"> & Partial<Pick<ActionPreview, "warnings">>;

function promotionWords({ opened, order, board }: TriedOrder, { isEarly }: Reach): Words {
  const before = opened.stored.value;
  const { gates = [], soakEndsAt = order.now, waitingFor } = before;
  const approves = order.approve ? ["It also gives the approvals that their policies ask for this change."] : [];
  if (isEarly) return { lines: ["These go ahead of their wave, with no soak before them.", ...approves] };
  if (order.full) return { lines: ["No wave, soak or wave approval holds the change any longer.", ...approves] };
  if (gates.length === 0) return { lines: approves };
  if (!gates.includes("soak")) {
    const starts = `Wave ${before.wave ?? nextWave(before, board.members())} starts.`;
    return { lines: [starts, ...approves], warnings: gates.some((gate) => gate !== "approval") ? [waitingFor] : [] };
  }
  const left = soakEndsAt - order.now;
  const how = left >= 1000 ? `${showDuration(left)} early` : `without what it still waits for. ${waitingFor}`;
  return { lines: [`The soak of wave ${before.wave} ends now, ${how.replace(/\.$/, "")}.`, ...approves] };
}

const WORDS: Record<Exclude<RolloutVerb, "pause">, (tried: TriedOrder, reach: Reach, motion: Motion) => Words> = {
  promote: promotionWords,
  resume({ opened, next }) {
    const { halted } = opened.stored.value;
    if (next.undoneBy) return { lines: ["Its undo goes on."] };
    const lines = ["The change goes on through the waves, with their soaks and checks."];
    return { lines, warnings: halted ? [`It had halted. ${halted}`] : [] };
  },
  undo: ({ next }, _reach, { back }) => ({
    lines: [
      back.length > 0
        ? "The clusters that it has written to go back to the values that they had, with no soak or check."
        : "It has written to no cluster, and will reach none.",
      ...(next.versions
        ? [
            "Pools go back before their control plane. GKE may upgrade them again, unless a maintenance exclusion holds it.",
          ]
        : []),
      "If git still has the change, revert it there too.",
    ],
  }),
  skip: (_tried, _reach, { back, forward }) => ({
    lines: [
      back.length > 0 ? "It goes back to the values that it had, and stays there." : "It keeps the values that it has.",
      "Only `gker rollout resume --cluster` admits it again.",
    ],
    warnings: forward.length > 0 ? ["That lifts the halt, and the change goes on to the rest."] : [],
  }),
};

async function motionOf({ store }: ActionPorts, { opened, order, board }: TriedOrder, reach: Reach): Promise<Motion> {
  const moves = board.moves();
  const stored = await readMembers(store, opened.stored.value);
  const members = stored.map((member) => (moves.get(member.cluster) ?? []).reduce(nextMember, member));
  const [forward, back] = [new Set(reach.forward), new Set(reach.back)];
  const proves = (member: Member): boolean => isIn(member, "arrived", "rechecking") && order.verb === "promote";
  const isFreed = ({ cluster, soak }: Member): boolean =>
    reach.liftsStop && soak !== undefined && !forward.has(cluster) && !back.has(cluster);
  return {
    freed: members.filter((member) => isFreed(member) && isIn(member, "held", "rechecking", "arrived")),
    forward: members.filter(({ cluster }) => forward.has(cluster)),
    back: members.filter(({ cluster, written }) => back.has(cluster) && written.length > 0),
    proving: members.filter(proves),
  };
}

/** With `only`, the values on the paths that have these keys. */
function valuesOf(rollout: Rollout, members: Member[], only?: string[]): { change: string; impact: string }[] {
  const chosen = members.map((member) => ({
    ...member,
    changes: member.changes.filter((change) => only?.includes(pathKey(change)) ?? true),
  }));
  return sharedValues(viewOf(rollout, chosen, new Map())).map(({ name, values, impact }) => {
    const change = values ? `${name}: ${showValue(values.from)} to ${showValue(values.to)}` : name;
    return { change, impact: IMPACTS[impact] ?? "no disruption" };
  });
}

const namesOf = (members: Member[]): string[] => members.map(({ cluster }) => clusterInProject(cluster));

async function describe(ports: ActionPorts, title: string, tried: TriedOrder): Promise<ActionPreview> {
  const { opened, order, next } = tried;
  if (order.verb === "pause") {
    const lines = ["No further step of it starts anywhere.", RUNS_TO_ITS_END];
    return { ...previewOf(title, { lines }), digest: UNBOUND };
  }
  if (next === opened.stored.value) return previewOf(title, { lines: [`There is nothing to ${order.verb}.`] });
  const reach = await reachOf(ports, tried);
  const motion = await motionOf(ports, tried, reach);
  const { forward, back, proving, freed } = motion;
  const moving = [...back, ...forward];
  const members = new Map([...proving, ...freed, ...moving].map((member) => [member.cluster, member]));
  const goesBack = new Set(back);
  async function plan(input: ForeseeInput): Promise<Course | undefined> {
    const member = members.get(input.stored.cluster);
    return member && (goesBack.has(member) ? wayBack(input, member, next) : wayForward(input, member, reach.isEarly));
  }
  const { found, unknown } = await lookAt(ports, [...members.keys()], plan);
  const reverted = proving.filter(({ cluster }) => found.get(cluster)?.steps.length);
  const { lines, warnings = [] } = WORDS[order.verb](tried, reach, motion);
  const isNext = ({ cluster }: Member): boolean => reach.next.has(cluster);
  const leftOn = (member: Member): string[] =>
    (found.get(member.cluster)?.left ?? knownLeft(member)).map(
      (left) => `${clusterInProject(member.cluster)}: ${left}`,
    );
  const { phase, wave, gates, attempt, halted } = opened.stored.value;
  const shown = {
    lines: [...lines, ...(reach.thenWaits ? [reach.thenWaits] : [])],
    warnings: [
      ...warnings,
      ...(reverted.length > 0
        ? [`GKE no longer shows the change on ${someOf(namesOf(reverted))}, which proves nothing.`]
        : []),
    ],
    lists: [
      { title: "Clusters that start next", items: namesOf(forward.filter(isNext)) },
      {
        title: "Clusters that follow, with no further approval",
        items: namesOf(forward.filter((each) => !isNext(each))),
      },
      {
        title: "Changes",
        items: valuesOf(next, forward.length > 0 ? forward : proving, order.only?.paths).map(
          ({ change, impact }) => `${change} (${impact})`,
        ),
      },
      { title: "Clusters that go back", items: namesOf(back) },
      { title: "Changes that are taken back", items: valuesOf(next, back).map(({ change }) => change) },
      { title: "What cannot be taken back", items: back.flatMap(leftOn) },
    ],
    steps: [...moving, ...freed].flatMap(({ cluster }) => found.get(cluster)?.steps ?? []),
    unknown: [
      ...unknown,
      ...[...found].flatMap(([cluster, course]) => (course?.why ? [{ cluster, why: course.why }] : [])),
    ],
    clusters: moving.map(({ cluster }) => cluster),
  };
  // A promotion is also bound to the place that the rollout had come to, and any other verb to its halt.
  return boundPreview(title, shown, order.verb === "promote" ? [phase, wave, gates, attempt] : halted);
}

const TITLES: Record<RolloutVerb, [title: string, done: string]> = {
  promote: ["Promote", "Promoted"],
  pause: ["Pause", "Paused"],
  resume: ["Resume", "Resumed"],
  undo: ["Undo", "Undoing"],
  skip: ["Skip", "Skipped"],
};

export async function prepareSteering(ports: ActionPorts, { steering }: ActionOf<"steer">): Promise<Result<Prepared>> {
  const chosen = await chooseRollout(ports, steering);
  if (!chosen.ok) return chosen;
  const tried = await tryOrder(ports, "you", steering, chosen.value);
  if (!tried.ok) return tried;
  const { opened, order } = tried.value;
  const { id, phase, wave } = opened.stored.value;
  const [title, done] = TITLES[steering.verb];
  const subject =
    order.clusters.length > 0 ? `${someOf(order.clusters.map(shortName))} in rollout ${id}` : `rollout ${id}`;
  return ok({
    preview: await describe(ports, `${title} ${subject}`, tried.value),
    resources: order.clusters,
    async carryOut(actor) {
      const steered = await steerRollout(ports, actor, { ...steering, id, shown: { phase, wave } });
      if (!steered.ok) return steered;
      const changed = [rolloutResource(id), ...order.clusters];
      return ok({ message: `${done} ${subject}.`, report: { outcomes: [] }, changed, rollout: steered.value });
    },
  });
}
