import { type Change, showBoth } from "../../fields/change.ts";
import { DECIDED_ELSEWHERE } from "../../fields/defaults.ts";
import { diffMessage, offSwitches } from "../../fields/diff.ts";
import { comparableOf } from "../../fields/observed.ts";
import { declaredKeys, droppedKeys, filterKeys, keysOf, unionOfKeys } from "../../fields/owned-keys.ts";
import { changesAt, type Difference } from "../../fields/rule.ts";
import { rowFor } from "../../fields/table.ts";
import { type Message, specMessage } from "../../spec/descriptor.ts";
import { getAt, isObject, type Json, type JsonObject, objectOf, type Path, showValue } from "../../spec/json.ts";
import type { Problem } from "../../status/resource-status.ts";
import type { ControllerState } from "../core/controller-state.ts";
import type { Draft } from "../core/draft.ts";
import {
  documentKeys,
  ignores,
  isHeld,
  type ManagedPool,
  type ManagedResource,
  ownedKeysOf,
  shownPath,
} from "./managed-resource.ts";
import { droppedZeros } from "./zeros.ts";

export interface Comparison<M extends ManagedResource = ManagedResource>
  extends Pick<Draft, "problems" | "notes" | "keys"> {
  managed: M;
  /** What an update can mend. */
  mutable: Difference[];
  /** What only a new cluster or pool could mend. */
  immutable: Difference[];
}

export type PoolComparison = Comparison<ManagedPool>;

export function changeOf(managed: ManagedResource, { path, from, to }: Difference): Change {
  return { path: shownPath(managed, path), from: from ?? null, to: to ?? null };
}

export function immutableProblem(managed: ManagedResource, difference: Difference): Problem {
  const change = changeOf(managed, difference);
  const remedy = managed.document.pool
    ? "set policy.replace: createFirst to have the pool replaced"
    : managed.pool
      ? "declare a new pool with that setting"
      : "declare a new cluster under another name; a cluster is never replaced";
  return {
    resource: managed.document.resource,
    path: change.path,
    reason: "ImmutableField",
    message: `${showBoth(change)}, and GKE cannot make that change in place. Set it back or remove it, or ${remedy}.`,
  };
}

interface IdleSetting {
  path: Path;
  switchPath: Path;
  /** The value of the switch with which GKE has the feature off. */
  held: Json;
}

/** Settings that are declared for a block that the spec does not switch on, and that is off in GKE. */
function idleSettings(message: Message, want: JsonObject, have: JsonObject, path: Path): IdleSetting[] {
  const here = offSwitches(message, have)
    .filter(({ field }) => want[field] === undefined)
    .flatMap(({ field, settings, held }) =>
      settings
        .filter((setting) => want[setting] !== undefined)
        .map((setting) => ({ path: [...path, setting], switchPath: [...path, field], held })),
    );
  const below = Object.entries(want).flatMap(([name, value]) => {
    const field = message.fields.get(name);
    if (field?.type !== "message" || field.shape !== "single" || !isObject(value)) return [];
    return idleSettings(field.message, value, objectOf(getAt(have, [name])), [...path, name]);
  });
  return [...here, ...below];
}

const isBelow = (path: Path, prefix: Path): boolean => prefix.every((part, index) => path[index] === part);

function idleFindings(
  managed: ManagedResource,
  idle: IdleSetting[],
  differences: Difference[],
): Pick<Draft, "problems" | "notes"> {
  const { resource } = managed.document;
  // A switch that the spec ignores is someone else's to turn on, so its settings just wait.
  const findings = idle
    .filter(({ switchPath }) => !ignores(managed, switchPath.join(".")))
    .map(({ path, switchPath, held }) => ({
      path: shownPath(managed, path),
      differs: differences.some((difference) => isBelow(difference.path, path)),
      message: `${shownPath(managed, path)} has no effect while ${switchPath.at(-1)} beside it is ${showValue(held)}, as it is in GKE. Set that too, or remove this.`,
    }));
  return {
    problems: findings
      .filter(({ differs }) => differs)
      .map(({ path, message }) => ({ resource, path, reason: "PrerequisiteMissing", message })),
    notes: findings.filter(({ differs }) => !differs).map(({ message }) => ({ resource, message })),
  };
}

/** Who decides a value instead of the spec, if anyone does. */
export const deciderOf = ({ live }: ManagedResource, difference: Difference): string | undefined =>
  DECIDED_ELSEWHERE.find(({ flag, paths }) => getAt(live, flag) && paths.some((path) => changesAt([difference], path)))
    ?.by;

function decidedNotes(managed: ManagedResource, differences: Difference[]): Draft["notes"] {
  return differences.flatMap((difference) => {
    const by = deciderOf(managed, difference);
    if (!by) return [];
    const message = `${showBoth(changeOf(managed, difference))}. It is not enforced, as it is decided by ${by}.`;
    return [{ resource: managed.document.resource, message }];
  });
}

function classOf({ kind }: ManagedResource, difference: Difference): "mutable" | "immutable" | "other" {
  const rule = rowFor(kind, difference.path)?.rule;
  if (rule?.class === "mutable") return rule.irreversible?.(difference) ? "immutable" : "mutable";
  return !rule || rule.class === "immutable" ? "immutable" : "other";
}

/** Sorts what differs between a document and GKE by what can be done about it. */
export function compare<M extends ManagedResource>(managed: M, state: ControllerState): Comparison<M> {
  const { kind, desired, document } = managed;
  const live = comparableOf(kind, managed.live, managed.cluster);
  // `desired` lacks an ignored key, which must not count as dropped, and keeps a map's members whole.
  const heeded = ({ path }: Difference): boolean => !ignores(managed, path.join("."));
  const declared = unionOfKeys(declaredKeys(kind, desired));
  const owned = ownedKeysOf(managed, state);
  // A held key is missing from `desired` too. It is not removed, and stays ours.
  const held = filterKeys(document.held ? owned : {}, (path, key) => isHeld(managed, [...path.split("."), key]));
  const dropped = droppedKeys(kind, owned, unionOfKeys(declared, held), live).filter(heeded);
  const found = diffMessage(specMessage(kind), desired, live, []).filter(heeded);
  const all = [...found.filter((difference) => !deciderOf(managed, difference)), ...dropped];
  const idle = idleSettings(specMessage(kind), desired, live, []);
  const zeros = droppedZeros(managed);
  // Without the ceiling, the rest of what is asked of an autoscaler would be half of a change.
  const waiting = [...idle.map(({ path }) => path), ...zeros.problems.map(() => ["autoscaling"])];
  const differences = all.filter(({ path }) => !waiting.some((setting) => isBelow(path, setting)));
  const unmet = new Set(all.flatMap(({ member }) => (member ? [[...member.of, member.key].join(".")] : [])));
  const keys = {
    resource: document.resource,
    declared: documentKeys(managed, unionOfKeys(declared, held)),
    met: documentKeys(
      managed,
      filterKeys(declared, (path, key) => !unmet.has(`${path}.${key}`)),
    ),
    lingering: documentKeys(managed, keysOf(dropped)),
  };
  // A resource that is being created does not show all its settings yet.
  const complete = managed.live.status !== "PROVISIONING";
  const { problems, notes } = idleFindings(managed, idle, complete ? all : []);
  return {
    managed,
    mutable: differences.filter((difference) => classOf(managed, difference) === "mutable"),
    immutable: differences.filter((difference) => complete && classOf(managed, difference) === "immutable"),
    problems: [...problems, ...zeros.problems],
    notes: [...notes, ...zeros.notes, ...decidedNotes(managed, found)],
    keys: [keys],
  };
}
