/** What a plan says of strategies and rules, and of the rollouts that an apply would start. */
import type { LoosenedGuard, PreviewDocument } from "../../shared/api/preview/cluster-preview.ts";
import type { PlannedRollout } from "../../shared/api/rollouts/planned.ts";
import { concurrencyOf } from "../../shared/api/rollouts/standing.ts";
import { count, groupBy, someOf } from "../../shared/api/core/vocabulary.ts";
import type { Strategy, Wave } from "../../shared/spec/strategy.ts";
import { indent, type Line, styled } from "../io/terminal.ts";
import type { Block, Section } from "./groups.ts";
import { displayNames } from "../../shared/api/core/display-names.ts";
import { sharedLines } from "./rollout.ts";
import { changeLines, SIGNS } from "./steps.ts";

const block = (lines: Line[]): Block => ({ topic: "rollout", entries: 1, lines });

export const weakenedLine = (resource: string, { path, how }: LoosenedGuard): Line => [
  styled("red", `! loosens a guard of ${resource}: `),
  `${path}: ${how}`,
];

export function fleetObjectSection({ resource, changes, loosened = [], new: isNew }: PreviewDocument): Section {
  const heading = [
    isNew ? SIGNS.create : SIGNS.change,
    styled("bold", `${isNew ? "store" : "change"} ${resource}`),
    styled("dim", " (no call to GKE)"),
  ];
  const guards = loosened.map(
    (guard): Block => ({ topic: "loosened guard", entries: 1, lines: [weakenedLine(resource, guard)] }),
  );
  return { title: [], blocks: [...guards, block([heading, ...indent(changes.flatMap(changeLines), "    ")])] };
}

const declaredWaves = (strategies: Strategy[], { strategy }: PlannedRollout): Wave[] =>
  strategies.find(({ name }) => name === strategy)?.spec.waves ?? [];

const hasClusters = ({ waves }: PlannedRollout): boolean => waves.some(({ clusters }) => clusters.length > 0);

/** The declared waves that try nothing out, since no cluster of theirs is changed. */
export function emptyWaves(rollout: PlannedRollout, strategies: Strategy[]): string[] {
  if (rollout.quick || !hasClusters(rollout)) return [];
  const empty = rollout.waves.filter(({ clusters }) => clusters.length === 0).map(({ name }) => name);
  return declaredWaves(strategies, rollout).flatMap(({ name }) => (empty.includes(name) ? name : []));
}

function waveLines(rollout: PlannedRollout, strategies: Strategy[]): Line[] {
  const displayName = displayNames(rollout.waves.flatMap(({ clusters }) => clusters));
  const empty = emptyWaves(rollout, strategies);
  return rollout.waves.flatMap(({ name, clusters }): Line[] => {
    if (empty.includes(name)) return [[styled("yellow", `! wave ${name} is empty, and does not soak`)]];
    const wave = declaredWaves(strategies, rollout).find((each) => each.name === name) ?? { name };
    const terms = [
      count(clusters.length, "cluster"),
      clusters.length > 1 && `${Math.min(clusters.length, concurrencyOf(wave, clusters.length))} at a time`,
      !rollout.quick && wave.approval && "after approval",
      !rollout.quick && wave.soak && `then a soak of ${wave.soak}`,
    ];
    const line = `wave ${name}: ${terms.filter(Boolean).join(", ")} (${someOf(clusters.map(displayName), 5)})`;
    return clusters.length > 0 ? [line] : [];
  });
}

function takeOverBlocks({ takesOver }: PlannedRollout): Block[] {
  const displayName = displayNames(takesOver.map(({ cluster }) => cluster));
  return [...groupBy(takesOver, ({ rollout }) => rollout)].map(([id, own]) => {
    const pairs = own.flatMap(({ cluster, changes }) => changes.map((text): [string, string] => [text, cluster]));
    return block(
      indent([
        [styled("yellow", `! takes over from rollout ${id}:`)],
        ...indent(sharedLines(pairs, displayName, Infinity)),
      ]),
    );
  });
}

function warningLines({ restarts = [], waits = [] }: PlannedRollout): Line[] {
  const displayName = displayNames(restarts.map(({ cluster }) => cluster));
  const ended = [...groupBy(restarts, ({ after }) => after)].map(
    ([after, own]) =>
      `ends the ${after} of ${someOf(own.map(({ cluster }) => displayName(cluster)))}, which starts again`,
  );
  const waiting = waits.map(({ verb, reason }) => `waits for \`gker rollout ${verb}\`. ${reason}`);
  return [...ended, ...waiting].map((text) => [styled("yellow", `! ${text}`)]);
}

function titleOf(rollout: PlannedRollout): string {
  const title = `rollout by the strategy ${rollout.strategy}`;
  if (!hasClusters(rollout)) return `No new ${title}: what the input reverts had reached no cluster`;
  return `A ${title}${rollout.quick ? ", which only restores old values, and so skips soaks, checks and approvals" : ""}`;
}

export const rolloutSection = (rollout: PlannedRollout, strategies: Strategy[]): Section => ({
  title: [[styled("bold", titleOf(rollout))]],
  blocks: [block(indent([...waveLines(rollout, strategies), ...warningLines(rollout)])), ...takeOverBlocks(rollout)],
});
