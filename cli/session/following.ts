/** What every wait says about rollouts: their progress, and at the end why one has stopped and which command helps. */
import { clustersOf, type JudgedRollout } from "../../shared/api/rollouts/standing.ts";
import type { RolloutPhase, RolloutView } from "../../shared/rollout/view-types.ts";
import type { Args } from "../io/context.ts";
import { indent, type Line, plainText, type Span } from "../io/terminal.ts";
import type { Namer } from "../../shared/api/core/display-names.ts";
import { progressLines } from "../render/rollout.ts";
import { commandFor, type Session } from "./installation.ts";
import { completeText, readNamer } from "./suggestions.ts";

export interface RolloutVoice {
  /** The rollout with the commands in its messages ready to be typed. */
  complete(rollout: RolloutView): Promise<RolloutView>;
  /** The lines of progress that have changed since the last call. */
  news(rollout: RolloutView): Span[][];
  /** With `isShown`, the rollout's clusters have just been printed. */
  advice(judged: JudgedRollout, isShown?: boolean): Promise<Line[]>;
}

type Remedy = [purpose: string, verb: "status" | "promote" | "resume" | "undo" | "skip", flags?: string];

const UNDO: Remedy = ["To take it back", "undo"];
const SKIP: Remedy = ["To leave a cluster behind", "skip"];
const LOOK: Remedy = ["To see its clusters", "status"];
const APPROVE: Remedy = ["To approve all clusters of its wave", "promote", " --approve"];

const REMEDIES: Partial<Record<RolloutPhase, Remedy[]>> = {
  AwaitingApproval: [["To go on", "promote"], UNDO],
  Paused: [["To go on", "resume"], UNDO],
  Halted: [["To try again", "resume"], SKIP, UNDO],
  Running: [SKIP, UNDO],
  Undone: [["To send the change out again, unless you revert it in git", "resume"]],
  Done: [["To try the failed clusters again", "resume"]],
};

/** The cluster that a rollout's `waitingFor` speaks of. */
function culpritOf(rollout: RolloutView): string | undefined {
  const clusters = clustersOf(rollout);
  const wanted =
    rollout.phase === "Running" || rollout.phase === "Undoing" ? clusters.find(({ held }) => held) : undefined;
  return (wanted ?? clusters.find(({ phase }) => phase === "Failed"))?.resource;
}

/** Whether `policy.approval` holds a cluster on its way forward. `promote --approve` gives no other kind of approval. */
const awaitsPolicy = (rollout: RolloutView): boolean =>
  rollout.phase === "Running" &&
  clustersOf(rollout).some(({ held, message }) => held && /\bNeeds approval:/.test(message));

export function rolloutVoice(session: Session, args: Args): RolloutVoice {
  const said = new Map<string, string>();
  let namer: Promise<Namer> | undefined;
  return {
    async complete(rollout) {
      const namesCluster = /`gker (?!rollout )/.test(JSON.stringify(rollout));
      const name = namesCluster ? await (namer ??= readNamer(session)) : String;
      const waves = rollout.waves.map((wave) => ({
        ...wave,
        clusters: wave.clusters.map((each) => ({
          ...each,
          message: completeText(args, name, each.resource, each.message),
        })),
      }));
      return { ...rollout, waves, waitingFor: completeText(args, name, culpritOf(rollout), rollout.waitingFor) };
    },
    news: (rollout) =>
      progressLines(rollout).flatMap(([key, line]) => {
        const before = said.get(key);
        said.set(key, plainText(line));
        return before === said.get(key) ? [] : [line];
      }),
    async advice({ rollout, standing }, isShown) {
      if (standing !== "held" && standing !== "stalled") return [];
      const culprit = culpritOf(rollout);
      const remedies = [
        ...(isShown ? [] : [LOOK]),
        ...(awaitsPolicy(rollout) ? [APPROVE] : []),
        ...(REMEDIES[rollout.phase] ?? []).filter((remedy) => remedy !== SKIP || culprit),
      ];
      const cluster = culprit && remedies.includes(SKIP) && (await (namer ??= readNamer(session)))(culprit);
      const words = (verb: string): string =>
        `rollout ${verb} ${rollout.id}${verb === "skip" ? ` --cluster ${cluster}` : ""}`;
      return indent(
        remedies.map(([purpose, verb, flags = ""]) => `${purpose}: \`${commandFor(args, words(verb) + flags)}\``),
      );
    },
  };
}
