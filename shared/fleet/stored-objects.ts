/** Rollout strategies and rules, as they are stored. */
import type { FleetKind, FleetObject } from "../spec/fleet-object.ts";
import type { Rule } from "../spec/rule.ts";
import type { Strategy } from "../spec/strategy.ts";
import { type RecordKind, RULE, STRATEGY } from "../store/kinds.ts";
import type { Put, Store } from "../store/port.ts";
import { commit, placeOf, put, readAll, remove } from "../store/records.ts";

const KINDS: Record<FleetKind, RecordKind<FleetObject>> = { RolloutStrategy: STRATEGY, Rule: RULE };

export type StoredObject<T extends FleetObject = FleetObject> = T & { version: string | undefined };

const readObjects = async <T extends FleetObject>(store: Store, kind: RecordKind<T>): Promise<StoredObject<T>[]> =>
  (await readAll(store, kind)).map(({ value, version }) => ({ ...value, version }));

export const readFleetObjects = (store: Store, kind: FleetKind): Promise<StoredObject[]> =>
  readObjects(store, KINDS[kind]);
export const readStrategies = (store: Store): Promise<StoredObject<Strategy>[]> => readObjects(store, STRATEGY);
export const readRules = (store: Store): Promise<StoredObject<Rule>[]> => readObjects(store, RULE);

/** Without an object, the stored one is removed. False if the stored one no longer has this `version`. */
export const writeFleetObject = (
  store: Store,
  { kind, name }: { kind: FleetKind; name: string },
  object: FleetObject | undefined,
  version: string | undefined,
  history: Put,
): Promise<boolean> =>
  commit(store, {
    expect: [{ ...placeOf(KINDS[kind], name), version }],
    put: [object ? put(KINDS[kind], name, object) : remove(KINDS[kind], name), history],
  });

/** The given objects, and the stored objects that none of them replaces. */
export const laidOver = <T extends FleetObject>(stored: T[], given: T[]): T[] => [
  ...stored.filter(({ name }) => !given.some((each) => each.name === name)),
  ...given,
];
