/** Which strategy and wave a cluster's change goes through. */
import type { RawSpec } from "../../plan/core/effective-spec.ts";
import { type JsonObject, objectOf, sameJson } from "../../spec/json.ts";
import { selects, type Strategy, waveIndexOf, wavesOf } from "../../spec/strategy.ts";
import { clusterInProject } from "../record.ts";
import { type Source, unstartedOrigin } from "./source.ts";

/** One side of an apply. */
export interface Governed {
  strategies: Strategy[];
  labels: JsonObject;
}

export interface Placement {
  strategy: Strategy;
  wave: string;
  /** Why the cluster's rollout waits for `promote` before it begins. */
  unconfirmed?: string;
}

export const labelsOf = (cluster: string, specs: RawSpec[]): JsonObject =>
  objectOf(specs.find(({ resource }) => resource === cluster)?.data.labels);

const selecting = ({ strategies, labels }: Governed): Strategy | undefined =>
  strategies.find(({ spec }) => selects(spec.selector, labels));

const named = ({ strategies }: Governed, name: string | undefined): Strategy | undefined =>
  strategies.find((strategy) => strategy.name === name);

const waveFor = ({ spec }: Strategy, { labels }: Governed): string =>
  wavesOf(spec)[waveIndexOf(spec, labels)]?.name ?? "";

/** Of these names, the strategy's last wave. If it has none of them, its very last. */
function latest({ spec }: Strategy, names: (string | undefined)[]): string {
  const waves = wavesOf(spec);
  return (waves.findLast(({ name }) => names.includes(name)) ?? waves.at(-1))?.name ?? "";
}

/** The strategy that a cluster leaves by an apply, with the one that it joins, if any. */
export function moveOf(before: Governed, after: Governed): string[] {
  const [old, next] = [selecting(before), selecting(after)];
  return old && old.name !== next?.name ? [old.name, ...(next ? [next.name] : [])] : [];
}

/**
 * By strategy, why its rollout waits for `promote`: the apply edits the strategy, or moves a cluster from or to it. The
 * cluster that moves may be the canary, so the other clusters wait too.
 */
export function unconfirmedBy(
  before: Strategy[],
  after: Strategy[],
  moves: Map<string, string[]>,
): Map<string, string> {
  const edited = after.filter(({ name, spec }) => before.some((old) => old.name === name && !sameJson(old.spec, spec)));
  return new Map([
    ...edited.map(({ name }): [string, string] => [name, `Its apply also changed the strategy ${name}.`]),
    ...[...moves].flatMap(([cluster, names]) =>
      names.map((name): [string, string] => [
        name,
        `Its apply also moved ${clusterInProject(cluster)} out of the strategy ${names[0]}.`,
      ]),
    ),
  ]);
}

/** A cluster that is selected before or after the apply is governed, and takes the later of its two waves. */
export function placementOf(before: Governed, after: Governed): Placement | undefined {
  const [old, next] = [selecting(before), selecting(after)];
  const strategy = next ?? named(after, old?.name) ?? old;
  if (!strategy) return undefined;
  const waves = [
    next && waveFor(strategy, after),
    old && waveFor(strategy, before),
    old?.name === strategy.name ? waveFor(old, before) : undefined,
  ];
  return { strategy, wave: latest(strategy, waves) };
}

const orderOf = ({ spec }: Pick<Strategy, "spec">): unknown =>
  wavesOf(spec).map(({ name, selector }) => [name, selector]);

/**
 * The placement of a cluster that brings changes from absorbed rollouts. Without one of its own, it stays under their
 * strategy, where their earlier waves are.
 */
export function carriedPlacement(
  own: Placement | undefined,
  sources: Source[],
  after: Governed,
): Placement | undefined {
  const [first] = sources;
  if (!first) return own;
  const strategy = own?.strategy ??
    named(after, first.rollout.strategy) ?? { name: first.rollout.strategy, spec: first.rollout.spec };
  const alike = sources.filter(({ rollout }) => rollout.strategy === strategy.name);
  const other = sources.find(
    (source) => !alike.includes(source) || !sameJson(orderOf(source.rollout), orderOf(strategy)),
  );
  const unconfirmed = [
    ...sources.map((source) => unstartedOrigin(source)?.unconfirmed),
    other && `It absorbed rollout ${other.rollout.id}, which had other waves.`,
  ].find((why) => why !== undefined);
  return {
    strategy,
    wave: latest(strategy, [own?.wave, waveFor(strategy, after), ...alike.map(({ member }) => member.wave)]),
    unconfirmed,
  };
}
