/** Where rollout strategies and rules are stored. */
import { parse, serialize } from "../reconcile/envelopes.ts";
import type { Collection, Store, Written } from "../reconcile/ports.ts";
import { type FleetKind, type FleetObject, fleetResource } from "../spec/fleet-object.ts";
import type { Rule } from "../spec/rule.ts";
import type { Strategy } from "../spec/strategy.ts";

const PLACES: Record<FleetKind, [collection: Collection, group: string]> = {
  RolloutStrategy: ["rollouts", "STRATEGIES"],
  Rule: ["inventory", "RULES"],
};

export type Stored<T extends FleetObject = FleetObject> = T & { version: string };

export async function readFleetObjects<T extends FleetObject>(store: Store, kind: FleetKind): Promise<Stored<T>[]> {
  return (await store.readProject(...PLACES[kind])).map((envelope) => ({
    ...parse<T>(envelope),
    version: envelope.version,
  }));
}

export const readStrategies = (store: Store): Promise<Stored<Strategy>[]> => readFleetObjects(store, "RolloutStrategy");
export const readRules = (store: Store): Promise<Stored<Rule>[]> => readFleetObjects(store, "Rule");

/** Without an object, the stored one is removed. */
export function writeFleetObject(
  store: Store,
  kind: FleetKind,
  name: string,
  object: FleetObject | undefined,
  expected: string | undefined,
): Promise<Written> {
  const [[collection, group], key] = [PLACES[kind], fleetResource(kind, name)];
  return store.write(collection, key, object && serialize(key, group, object), { expected });
}

/** The given ones, and the stored ones that they do not replace. */
export const laidOver = <T extends FleetObject>(stored: T[], given: T[]): T[] => [
  ...stored.filter(({ name }) => !given.some((each) => each.name === name)),
  ...given,
];
