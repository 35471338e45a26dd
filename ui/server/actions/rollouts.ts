/** Steering a rollout, through the functions that the command line calls. */
import { ok } from "../../../shared/api/result.ts";
import { canSkip, canSteer, type RolloutVerb, skipCluster, steerRollout } from "../../../shared/api/rollouts.ts";
import { labelOf, type Seen } from "../../../shared/fleet/rollout/facts.ts";
import { type Rollout, rolloutKey } from "../../../shared/fleet/rollout/rollout.ts";
import { takenBack } from "../../../shared/fleet/rollout/take-back.ts";
import { isReleased, showChange } from "../../../shared/plan/core/holdback.ts";
import { digest } from "../../../shared/spec/json.ts";
import { showDuration } from "../../../shared/spec/time.ts";
import type { Preview } from "../../protocol/actions.ts";
import { type Actor, type Prepared, previewOf, UNBOUND } from "./prepared.ts";

interface Steering {
  title: string;
  done: string;
  describe: (rollout: Rollout, seen: Seen[], now: number) => Partial<Preview>;
}

const namesOf = (seen: Seen[]): string[] => seen.map(({ cluster }) => labelOf(cluster));
const changesOf = (seen: Seen[]): string[] => [
  ...new Set(seen.flatMap(({ holdback }) => holdback.changes.map(showChange))),
];
const reached = (seen: Seen[]): Seen[] => seen.filter(({ holdback }) => isReleased(holdback));

const leftOn = (seen: Seen[]): string[] =>
  reached(seen).flatMap(({ cluster, holdback, record }) =>
    (takenBack(holdback, record.begun).left ?? []).map((left) => `${labelOf(cluster)}: ${left}`),
  );

/** Going on is bound to the place that the rollout had come to. Stopping and going back are not. */
const placeOf = ({ phase, wave, attempt }: Rollout): string => digest([phase, wave, attempt]);

const STEERING: Record<RolloutVerb, Steering> = {
  promote: {
    title: "Promote",
    done: "Promoted",
    describe(rollout, seen, now) {
      const { wave, soakEndsAt } = rollout;
      const binding = placeOf(rollout);
      const changes = { title: "Changes", items: changesOf(seen) };
      if (soakEndsAt !== undefined) {
        const line = `The soak of wave ${wave} ends now, ${showDuration(soakEndsAt - now)} early, and the rollout goes on.`;
        return { binding, lines: [line], lists: [changes] };
      }
      const own = seen.filter(({ holdback }) => holdback.wave === wave && holdback.phase === "Queued");
      const lists = [{ title: "Clusters that get the change", items: namesOf(own) }, changes];
      return { binding, lines: [`Wave ${wave} starts.`], lists };
    },
  },
  pause: {
    title: "Pause",
    done: "Paused",
    describe: () => ({
      binding: UNBOUND,
      lines: ["No further step of it starts anywhere.", "An operation that GKE has begun runs to its end."],
    }),
  },
  resume: {
    title: "Resume",
    done: "Resumed",
    describe(rollout, seen) {
      const binding = placeOf(rollout);
      if (rollout.pausedBy && rollout.undoneBy) return { binding, lines: ["Its undo goes on."] };
      const again = seen.filter(({ holdback }) => ["Failed", "Skipped", "Undone"].includes(holdback.phase));
      return {
        binding,
        lines: ["The change goes on through the waves, with their soaks and checks."],
        warnings: rollout.halted ? [`It had halted. ${rollout.halted}`] : [],
        lists: [
          { title: "Clusters that are tried again", items: namesOf(again) },
          { title: "Changes", items: changesOf(seen) },
        ],
      };
    },
  },
  undo: {
    title: "Undo",
    done: "Undoing",
    describe: (_, seen) => ({
      binding: UNBOUND,
      lines: [
        reached(seen).length > 0
          ? "The clusters that it has reached go back to their old values, with no soak or check. That disrupts them as the change did."
          : "It has reached no cluster, and will reach none.",
        "Git still has the change: revert it there too.",
      ],
      lists: [
        { title: "Clusters that go back", items: namesOf(reached(seen)) },
        { title: "Changes", items: changesOf(seen) },
        { title: "What cannot be taken back", items: leftOn(seen) },
      ],
    }),
  },
};

export function prepareSteering(actor: Actor, verb: RolloutVerb, rollout: Rollout, seen: Seen[]): Prepared {
  const { id, phase, wave } = rollout;
  const { title, done, describe } = STEERING[verb];
  const shown = canSteer(verb, phase)
    ? describe(rollout, seen, actor.clock.now())
    : { lines: [`It is ${phase}, so there is nothing to ${verb}.`] };
  return {
    preview: previewOf(`${title} rollout ${id}`, shown),
    touches: [rolloutKey(rollout)],
    async perform() {
      const steered = await steerRollout(actor, actor.user, verb, id, { phase, wave });
      return steered.ok ? ok(`${done} rollout ${id}.`) : steered;
    },
  };
}

export function prepareSkip(actor: Actor, cluster: string, rollout: Rollout, seen: Seen[]): Prepared {
  const own = seen.filter((each) => each.cluster === cluster && canSkip(each.holdback));
  const shown: Partial<Preview> = {
    // Skipping the cluster that failed lets a halted rollout go on.
    binding: digest([rollout.phase === "Halted", own[0]?.holdback.phase === "Failed"]),
    lines: [
      reached(own).length > 0 ? "It goes back to its old values, and stays there." : "It keeps its old values.",
      "Resuming the rollout tries it again.",
    ],
    warnings: rollout.phase === "Halted" ? ["If no other failure holds the rollout, it then goes on to the rest."] : [],
    lists: [{ title: "What cannot be taken back", items: leftOn(own) }],
  };
  return {
    preview: previewOf(
      `Skip ${labelOf(cluster)}`,
      own.length > 0 ? shown : { lines: ["It can no longer be skipped."] },
    ),
    touches: [rolloutKey(rollout), cluster],
    async perform() {
      const skipped = await skipCluster(actor, actor.user, cluster, rollout.id);
      return skipped.ok ? ok(`Skipped ${labelOf(cluster)}.`) : skipped;
    },
  };
}
