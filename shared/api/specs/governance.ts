/** The strategies and rules that an apply goes by. */
import { laidOver, readRules, readStrategies } from "../../fleet/stored-objects.ts";
import { labelsOf } from "../../rollout/start/placement.ts";
import { groupByCluster } from "../../spec/names.ts";
import type { Rule } from "../../spec/rule.ts";
import { selects, type Strategy } from "../../spec/strategy.ts";
import type { Store } from "../../store/port.ts";
import type { ApplyOptions, ClusterApply } from "./cluster-apply.ts";
import type { RawDocument } from "../documents/stored.ts";
import { type FleetWrite, fleetWrites, outcomeOf, ownedAs } from "./fleet-objects.ts";
import { ownerConflicts } from "./owners.ts";
import { ok, refuse, type Result } from "../core/result.ts";
import { readAllSpecs } from "../status/select.ts";

/** The strategies before and after an apply. */
export interface Governance {
  before: Strategy[];
  after: Strategy[];
  /** The rules after the apply. */
  rules: Rule[];
  writes: FleetWrite[];
}

export async function readGovernance(store: Store, options: ApplyOptions): Promise<Result<Governance>> {
  const { strategies = [], rules = [], owner } = options;
  const [before, storedRules] = await Promise.all([readStrategies(store), readRules(store)]);
  const writes = [
    ...fleetWrites("RolloutStrategy", strategies, before, owner),
    ...fleetWrites("Rule", rules, storedRules, owner),
  ];
  const conflicts = ownerConflicts(
    writes.map(({ resource, before }) => ownedAs(resource, before)),
    options,
  );
  if (conflicts.length > 0) return refuse({ kind: "conflicts", conflicts });
  const after = laidOver<Strategy>(before, strategies);
  return ok({
    before,
    after,
    rules: laidOver<Rule>(storedRules, rules),
    writes,
  });
}

export const specsAfter = ({ stored, writes }: Pick<ClusterApply, "stored" | "writes">): RawDocument[] =>
  writes.length > 0 ? [...new Map([...stored, ...writes].map((spec) => [spec.resource, spec])).values()] : stored;

/** Refuses two strategies that select one cluster. A changed strategy is held against every stored cluster. */
export async function checkSelectors(
  store: Store,
  { after, writes }: Governance,
  clusters: ClusterApply[],
): Promise<Result<undefined>> {
  if (after.length < 2) return ok(undefined);
  const isChanged = writes.some((write) => write.kind === "RolloutStrategy" && outcomeOf(write).result !== "unchanged");
  const stored = groupByCluster(isChanged ? await readAllSpecs(store) : []);
  for (const [cluster, specs] of new Map<string, RawDocument[]>([
    ...stored,
    ...clusters.map((each) => [each.cluster, specsAfter(each)] as const),
  ])) {
    const strategies = after
      .filter(({ spec }) => selects(spec.selector, labelsOf(cluster, specs)))
      .map(({ name }) => name);
    if (strategies.length > 1 && specs.some(({ data }) => data.state !== "absent"))
      return refuse({ kind: "strategiesOverlap", cluster, strategies });
  }
  return ok(undefined);
}
