/** Forgetting ends a guard: that of a spec's management, a strategy or a rule. */
import { stateOf } from "../../plan/core/controller-state.ts";
import { labelsOf } from "../../rollout/start/placement.ts";
import { fleetResource } from "../../spec/fleet-object.ts";
import { clusterOf, groupByCluster, poolName, shortName } from "../../spec/names.ts";
import { inParallel } from "../../spec/parallel.ts";
import { selects, type StrategySpec } from "../../spec/strategy.ts";
import { STATE } from "../../store/kinds.ts";
import type { StoredSpec } from "../../store/port.ts";
import { readable, tryRead } from "../../store/records.ts";
import { displayNames } from "../core/display-names.ts";
import { resourcesOf } from "../core/names.ts";
import { stepsBeyond } from "../preview/cluster-preview.ts";
import { type ForeseeInput, foresee } from "../preview/foresee.ts";
import { ok, type Result } from "../core/result.ts";
import { readAllSpecs, selectSome } from "../status/select.ts";
import { type Named, ownedAs, selectFleetObjects } from "../specs/fleet-objects.ts";
import { forgetSpecs } from "../specs/forget.ts";
import { checkOwners } from "../specs/owners.ts";
import {
  type ActionOf,
  type ActionPorts,
  type ActionPreview,
  type ActionStep,
  boundPreview,
  type Prepared,
} from "./action.ts";
import { actionSteps, lookAt } from "./live.ts";
import { done } from "./subject.ts";

const nameOf = ({ kind, object }: Named): string => fleetResource(kind, object.name);

/** The clusters that these strategies govern, or these rules judge. */
async function selectedBy({ store }: ActionPorts, objects: Named[]): Promise<string[]> {
  const all = objects.length > 0 ? groupByCluster(await readAllSpecs(store)) : [];
  const selectors = objects.map(({ object }) => (object.spec as StrategySpec).selector);
  return [...all].flatMap(([cluster, specs]) =>
    selectors.some((selector) => selects(selector, labelsOf(cluster, specs))) ? [cluster] : [],
  );
}

/** A forgotten pool no longer holds back the steps of the specs that stay, such as its cluster's deletion. */
async function freedSteps(ports: ActionPorts, forgotten: string[]): Promise<Pick<ActionPreview, "steps" | "unknown">> {
  const gone = new Set(forgotten);
  async function plan(input: ForeseeInput): Promise<ActionStep[]> {
    const { holds = [] } = readable(input.stored.controls).value;
    const stored = { ...input.stored, specs: input.stored.specs.filter(({ resource }) => !gone.has(resource)) };
    const { steps } = await foresee({ ...input, stored }, [], holds);
    return actionSteps(input, stepsBeyond(steps, await foresee(input, [], holds)));
  }
  const staying = [...new Set(forgotten.map(clusterOf))].filter((cluster) => !gone.has(cluster));
  const { found, unknown } = await lookAt(ports, ports.withGke ? staying : [], plan);
  return { steps: [...found.values()].flat(), unknown };
}

/** A pool's autoscaler is switched off for its deletion, and nothing switches it on again once its spec is forgotten. */
async function autoscalersLeftOff({ store }: ActionPorts, specs: StoredSpec[]): Promise<string[]> {
  const found = await inParallel(groupByCluster(specs), async ([cluster, own]) => {
    // A cluster whose record cannot be read can still be forgotten.
    const { state } = (await tryRead(store, STATE, cluster)).value ?? {};
    if (!state) return [];
    const pools = own.flatMap(({ resource }) => Object.keys(stateOf(state, resource).switchedOff ?? {}));
    return pools.map((pool) => shortName(poolName(cluster, pool)));
  });
  return found
    .flat()
    .map((pool) => `The autoscaler of ${pool} was switched off for its deletion, and stays off if you forget it now.`);
}

const EFFECTS = {
  specs: "Only specs are removed. What exists in GKE stays, and is no longer managed.",
  RolloutStrategy: "A strategy's unfinished rollouts go on. Later changes reach its clusters at once.",
  Rule: "What a rule denied can then be applied.",
};

/** No label and no `--all` reaches a strategy or a rule. */
export async function prepareForget(ports: ActionPorts, action: ActionOf<"forget">): Promise<Result<Prepared>> {
  const { choice } = action;
  const split = await selectFleetObjects(ports.store, choice.by === "names" ? choice.names : []);
  if (!split.ok) return split;
  const { objects, others } = split.value;
  const hasSpecs = objects.length === 0 || others.length > 0;
  const selected = hasSpecs
    ? await selectSome(ports, choice.by === "names" ? { ...choice, names: others } : choice)
    : ok({ specs: [] });
  if (!selected.ok) return selected;
  const { specs } = selected.value;
  const allowed = checkOwners([...specs, ...objects.map((each) => ownedAs(nameOf(each), each.object))], action);
  if (!allowed.ok) return allowed;
  const [resources, unguarded] = [resourcesOf(specs), await selectedBy(ports, objects)];
  const kinds = new Set([...(hasSpecs ? ["specs" as const] : []), ...objects.map(({ kind }) => kind)]);
  const freed = await freedSteps(ports, resources);
  const shown = {
    ...freed,
    lines: [...kinds].map((kind) => EFFECTS[kind]),
    warnings: [
      ...(freed.steps.length > 0 ? ["The specs that stay then lead to these steps."] : []),
      ...(await autoscalersLeftOff(ports, specs)),
    ],
    lists: [
      { title: "What is forgotten", items: [...resources.map(displayNames(resources)), ...objects.map(nameOf)] },
      { title: "Clusters that lose a guard", items: unguarded.map(displayNames(unguarded)) },
    ],
    clusters: [...resources.map(clusterOf), ...unguarded],
  };
  const versions = [...specs, ...objects.map(({ object }) => object)].map(({ version }) => version);
  return ok({
    preview: boundPreview("Forget", shown, versions),
    resources,
    carryOut: async (actor) => done("Forgotten.", await forgetSpecs(ports, actor, { specs, objects })),
  });
}
