/** The commands that steer clusters and rollouts. */
import { Argument, Option } from "commander";
import type { RolloutVerb } from "../../shared/rollout/orders.ts";
import * as flags from "./flags.ts";
import type { CommandRow } from "./row.ts";

export const steering = (): CommandRow[] => [
  {
    name: "approve",
    about: "Allow exactly the steps that await approval",
    takesNames: true,
    options: [...flags.choiceFlags(), ...flags.approveFlags(), ...flags.previewFlags(), ...flags.waitFlags()],
    examples: [
      "approve shop --plan 3f9c2a7be01d",
      "approve -l wave=1 --wait",
      "approve shop/web --only config.taints",
      "approve shop/web --repairs",
      "approve shop --revoke",
    ],
    load: async () => (await import("../verbs/approve.ts")).approve,
  },
  {
    name: "pause",
    about: "Start no step until resume; apply cannot lift it",
    takesNames: true,
    options: [...flags.choiceFlags(), ...flags.pauseFlags()],
    examples: [
      'pause shop --for 2h --reason "incident 42"',
      "pause --all",
      "pause --all --disruptive --from 2026-11-27 --until 2026-12-01",
    ],
    load: async () => (await import("../verbs/pause.ts")).pause,
  },
  {
    name: "resume",
    about: "Lift a pause, and show what that reverts",
    takesNames: true,
    options: [...flags.choiceFlags(), ...flags.previewFlags(), ...flags.waitFlags()],
    examples: ["resume shop --dry-run", "resume shop --wait"],
    load: async () => (await import("../verbs/resume.ts")).resume,
  },
  {
    name: "reconcile",
    about: "Run a pass now, and try stopped steps again",
    takesNames: true,
    options: [...flags.choiceFlags(), ...flags.waitFlags()],
    examples: ["reconcile shop --wait"],
    load: async () => (await import("../verbs/reconcile.ts")).reconcile,
  },
  {
    name: "sweep",
    about: "Check every project for drift now",
    options: flags.waitFlags(),
    examples: ["sweep --wait"],
    load: async () => (await import("../verbs/sweep.ts")).sweep,
  },
];

/** The commands that only gather verbs. */
export const FAMILIES: Record<string, string> = {
  rollout: "Follow and steer the changes that go through the fleet in waves",
};

const rolloutVerbs = (): Promise<typeof import("../verbs/rollout.ts")> => import("../verbs/rollout.ts");
const rolloutId = (): Argument =>
  new Argument("[id]", "the rollout; by default the only unfinished one, or else the newest");

function rolloutVerb(verb: RolloutVerb, about: string, options: Option[], examples: string[]): CommandRow {
  return {
    name: `rollout ${verb}`,
    about,
    argument: rolloutId(),
    options: [
      ...options,
      ...(options.some(({ long }) => long === "--cluster") ? flags.scopeFlags() : []),
      ...flags.previewFlags(),
      ...flags.waitFlags(),
    ],
    examples: examples.map((example) => `rollout ${verb} ${example}`.trim()),
    load: async () => (await rolloutVerbs()).steer(verb),
  };
}

export const rolling = (): CommandRow[] => [
  {
    name: "rollout list",
    about: "List rollouts, the newest first",
    options: [],
    examples: ["rollout list", "rollout list -o json"],
    load: async () => (await rolloutVerbs()).list,
  },
  {
    name: "rollout status",
    about: "Show a rollout's waves, and what it waits for",
    argument: new Argument("[id]", "the rollout; the newest by default"),
    options: [
      new Option("-w, --watch", "go on printing what changes, until it is over").conflicts("wait"),
      ...flags.waitFlags(),
    ],
    formats: ["wide"],
    examples: ["rollout status --watch", "rollout status 3f9c2a7b -o wide", "rollout status --wait --timeout 2d"],
    load: async () => (await rolloutVerbs()).status,
  },
  rolloutVerb(
    "promote",
    "Let a rollout past what it waits for: an approval, a soak or evidence",
    flags.promoteFlags(),
    ["", "3f9c2a7b --approve --wait --timeout 6h", "--cluster shop", "--only spec.version"],
  ),
  rolloutVerb("pause", "Start no further step of a rollout until resume", [], ["", "3f9c2a7b --wait"]),
  rolloutVerb(
    "resume",
    "Lift a pause or a halt, and try failed and undone clusters again",
    [flags.clusterFlag("also admit this skipped cluster again")],
    ["", "3f9c2a7b --wait --timeout 6h", "--cluster shop"],
  ),
  rolloutVerb(
    "undo",
    "Put back what GKE had before the rollout wrote",
    [new Option("--versions", "also take its upgrades back: pools first, then the control plane's patch")],
    ["", "3f9c2a7b --versions --wait --timeout 6h"],
  ),
  rolloutVerb(
    "skip",
    "Leave a cluster behind, on its old values",
    [flags.clusterFlag("the cluster").makeOptionMandatory()],
    ["--cluster shop", "3f9c2a7b --cluster shop --wait"],
  ),
];
