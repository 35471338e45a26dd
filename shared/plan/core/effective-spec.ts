/** The one stage that turns stored documents into what the planner works from. */
import { desiredOf, withShortReservations } from "../../fields/desired.ts";
import { withoutIgnored } from "../../fields/ignore.ts";
import { fullPolicy, type FullPolicy, type Mode } from "../../spec/document.ts";
import {
  cachedByObject,
  digest,
  digestOfText,
  getAt,
  isObject,
  type JsonObject,
  type Path,
  showPath,
  stableText,
} from "../../spec/json.ts";
import { idOf, type Kind } from "../../spec/names.ts";
import { readChoice } from "../../spec/scalars.ts";
import { checkDocument, groupLimitFault } from "../../spec/validate.ts";
import type { Problem } from "../../status/resource-status.ts";
import { type Controls, type Pause, pausesHolding } from "./controls.ts";

export interface RawSpec {
  resource: string;
  data: JsonObject;
}

/** What rollouts hold of one document. */
export interface HeldPaths {
  /** Whether nothing may be written on this canonical path. */
  covers: (path: Path) => boolean;
  /** The resource's creation or deletion is held, so the resource is left alone altogether. */
  whole: boolean;
  /** `desired` as it will be once nothing is held. */
  declared: JsonObject;
  /** Changes whenever something else is held. */
  id: string;
}

/** One user's document, validated, with the values and the mode that are in force for it. */
export interface EffectiveSpec {
  resource: string;
  kind: Kind;
  /** The pool's name in the spec. */
  pool?: string;
  /** A digest of the stored document. */
  hash: string;
  /** If there are any, the document is invalid: it gets no write, and its values and policy are empty. */
  faults: Problem[];
  /** The spec as the user wrote it, ignored paths included. Only a creation sends it, and messages use its names. */
  written: JsonObject;
  /** What is enforced: canonical values, without the paths of `policy.ignore`. */
  desired: JsonObject;
  /** The planner sets this, and takes those paths out of `desired`. */
  held?: HeldPaths;
  policy: FullPolicy;
  absent: boolean;
  /** The strictest of the document's own mode, its cluster's, a pause and a read-only deployment. */
  mode: Mode;
  modeAfterResume: Mode;
  /** The resource's own pauses and its cluster's, the longest lasting first. */
  pauses: Pause[];
}

const STRICTNESS: Mode[] = ["enforce", "observe", "paused"];

const stricter = (...modes: Mode[]): Mode =>
  STRICTNESS[Math.max(...modes.map((mode) => STRICTNESS.indexOf(mode)))] ?? "paused";

/** An invalid cluster document still governs its pools. A mode that cannot be read may have been meant to stop us. */
function modeOfInvalid({ data }: RawSpec): Mode {
  const known = ["spec", "policy", "state", "labels", "owner"];
  const misplaced = Object.keys(data).some((key) => !known.includes(key)) || !isObject(data.policy ?? {});
  const read = readChoice(getAt(data, "policy.mode") ?? "enforce", STRICTNESS);
  const mentionsStop = /pause|observe/i.test(JSON.stringify({ ...data, spec: null, labels: null, owner: null }));
  if (!("value" in read) || (mentionsStop && (misplaced || read.value === "enforce"))) return "paused";
  return read.value as Mode;
}

function validated(raw: RawSpec): Omit<EffectiveSpec, "modeAfterResume" | "pauses"> {
  const { resource, data } = raw;
  const { pool } = idOf(resource);
  const kind: Kind = pool ? "NodePool" : "Cluster";
  const common = { resource, kind, pool, hash: digest(data) };
  const checked = checkDocument(resource, data);
  if (checked.ok) {
    const { spec, state } = checked.document;
    const policy = fullPolicy(kind, checked.document.policy);
    const declared = withShortReservations(desiredOf(kind, spec), idOf(resource).project);
    const desired = withoutIgnored(kind, declared, policy.ignore);
    return { ...common, faults: [], written: spec, desired, policy, absent: state === "absent", mode: policy.mode };
  }
  const faults = checked.faults.map(({ path, message }): Problem => {
    const shown = showPath(path[0] === "spec" && path.length > 1 ? path.slice(1) : path);
    return { resource, path: shown, reason: "InvalidSpec", message: shown ? `${showPath(path)}: ${message}` : message };
  });
  const absent = (data.state ?? "present") !== "present";
  return { ...common, faults, written: {}, desired: {}, policy: fullPolicy(kind), absent, mode: modeOfInvalid(raw) };
}

/** A plan or an apply looks at each document several times. */
const validatedBy = cachedByObject(() => new Map<string, ReturnType<typeof validated>>());

function validatedOnce(raw: RawSpec): ReturnType<typeof validated> {
  const known = validatedBy(raw.data);
  const document = known.get(raw.resource) ?? validated(raw);
  known.set(raw.resource, document);
  return document;
}

/** Validates a cluster's documents, on every pass, since console edits skip the CLI. The cluster's own comes first. */
export function effectiveSpecs(
  cluster: string,
  specs: RawSpec[],
  controls: Controls,
  readOnly: boolean,
  now: number,
): EffectiveSpec[] {
  const all = specs.map(validatedOnce).sort((a, b) => (a.resource < b.resource ? -1 : 1));
  const limit = groupLimitFault(
    all.map(({ resource, written, absent }) => ({
      resource,
      document: { spec: written, state: absent ? "absent" : "present" },
    })),
  );
  const clusterMode = all.find(({ resource }) => resource === cluster)?.mode ?? "enforce";
  return all.map((document) => {
    const { resource } = document;
    const pauses = pausesHolding(controls, [resource, cluster], now);
    const modeAfterResume = stricter(document.mode, clusterMode, readOnly ? "observe" : "enforce");
    const faults: Problem[] = limit
      ? [{ resource, path: "", reason: "LimitExceeded", message: limit }]
      : document.faults;
    return { ...document, mode: pauses.length > 0 ? "paused" : modeAfterResume, modeAfterResume, pauses, faults };
  });
}

export const isValid = (document: EffectiveSpec): boolean => document.faults.length === 0;
export const isWanted = (document: EffectiveSpec): boolean =>
  isValid(document) && !document.absent && !document.held?.whole;
export const isEnforced = (document: EffectiveSpec): boolean => isValid(document) && document.mode === "enforce";

/** The controls of a cluster with 200 pools are long, and each pool's digest has them. */
const textOfControls = cachedByObject<string, Controls>(stableText);

/** What a resource's status depends on: its document, its cluster's, and the controls. */
export const inputsDigest = (hash: string, clusterHash: string | undefined, controls: Controls): string =>
  digestOfText(`[${stableText(hash)},${stableText(clusterHash)},${textOfControls(controls)}]`);
