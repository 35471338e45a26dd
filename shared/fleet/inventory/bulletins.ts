/** Security bulletins. GKE sends each to the clusters that it affects, once, so each cluster's are kept. */
import type { Lookup } from "../../plan/core/input.ts";
import { clip, getAt, type JsonObject, listOf, objectOf, sameJson, textOf } from "../../spec/json.ts";
import { clusterName } from "../../spec/names.ts";
import { SEVERITIES } from "../../spec/severity.ts";
import { compareVersions, isFloor, meetsFloor, minorName, minorOf } from "../../spec/versions.ts";
import { BULLETINS } from "../../store/kinds.ts";
import type { Store } from "../../store/port.ts";
import { tryReadAll } from "../../store/records.ts";
import type { Bulletin } from "../../store/schemas/inventory.ts";
import { update } from "../../store/update.ts";
import type { Risk } from "./entry.ts";

const AFFECTS: Record<string, Bulletin["affects"]> = {
  RESOURCE_TYPE_CONTROLPLANE: "controlPlane",
  RESOURCE_TYPE_NODE: "nodes",
};

/** A SecurityBulletinEvent, cut short so that one record holds many. A severity that we do not know counts as high. */
export function readBulletin(payload: JsonObject): Bulletin {
  const text = (key: string, length: number): string => clip(textOf(payload[key]), length);
  const texts = (key: string): string[] =>
    listOf(payload[key])
      .slice(0, 30)
      .map((each) => clip(textOf(each), 40));
  return {
    id: text("bulletinId", 60) || "with no id",
    affects: AFFECTS[text("resourceTypeAffected", 60).toUpperCase()],
    severity: SEVERITIES.find((each) => each === text("severity", 20).toLowerCase()) ?? "high",
    cveIds: texts("cveIds"),
    description: text("briefDescription", 400),
    uri: text("bulletinUri", 200),
    minors: texts("affectedSupportedMinors").filter(isFloor),
    patches: texts("patchedVersions").filter(isFloor).sort(compareVersions),
    target: text("suggestedUpgradeTarget", 40),
    manualSteps: payload.manualStepsRequired === true,
  };
}

const isSame = (a: Bulletin, b: Bulletin): boolean => a.id === b.id && a.affects === b.affects;

/**
 * GKE may send a bulletin again with more patches. Messages come in any order, so the copy with more patches counts.
 */
export function withBulletin(known: Bulletin[], added: Bulletin): Bulletin[] {
  const old = known.find((each) => isSame(each, added));
  if (!old) return [...known, added];
  return old.patches.length > added.patches.length ? known : known.map((each) => (each === old ? added : each));
}

/** The room for one cluster's bulletins. GKE publishes about seventy bulletins a year. */
const KEPT_BYTES = 800 * 1024;

function newest(bulletins: Bulletin[]): Bulletin[] {
  let size = 0;
  return bulletins
    .toReversed()
    .filter((each) => (size += Buffer.byteLength(JSON.stringify(each))) <= KEPT_BYTES)
    .reverse();
}

export async function recordBulletin(store: Store, cluster: string, bulletin: Bulletin): Promise<void> {
  await update(store, BULLETINS, cluster, ({ bulletins: known }) => {
    const bulletins = newest(withBulletin(known, bulletin));
    return sameJson(bulletins, known) ? undefined : { bulletins };
  });
}

/** By the cluster's full name. A cluster whose record cannot be read has an `error` that says why. */
export type Bulletins = Map<string, NonNullable<Lookup<Bulletin[]>>>;

export async function readBulletins(store: Store, project: string): Promise<Bulletins> {
  const found = await tryReadAll(store, BULLETINS, `projects/${project}/`);
  return new Map(
    found.map((each) => [
      each.name,
      each.error ? { error: each.error.message.replace(/\.$/, "") } : { value: each.value.bulletins },
    ]),
  );
}

/** Adds the bulletins in a project's log entries, which come newest first. */
export function withLogged(stored: Bulletins, project: string, entries: JsonObject[]): Bulletins {
  const all = new Map(stored);
  for (const entry of entries.toReversed()) {
    const label = (name: string): string => textOf(getAt(entry, ["resource", "labels", name]));
    const cluster = clusterName({ project, location: label("location"), cluster: label("cluster_name") });
    const known = all.get(cluster) ?? { value: [] };
    if ("value" in known)
      all.set(cluster, { value: withBulletin(known.value, readBulletin(objectOf(entry.jsonPayload))) });
  }
  return all;
}

/**
 * A bulletin names no image type, and may have a patch for each. Only the highest patch is known to mend every type.
 */
const patchOf = ({ patches }: Bulletin, minor: number): string | undefined =>
  patches.findLast((each) => minorOf(each) === minor);

/** A minor with no patch of its own is safe only if it is newer than all that the bulletin names. */
function lacksPatch(bulletin: Bulletin, version: string): boolean {
  const { patches, minors, target } = bulletin;
  const patch = patchOf(bulletin, minorOf(version));
  if (patch) return !meetsFloor(version, patch);
  if (isFloor(target) && minorOf(target) === minorOf(version)) return !meetsFloor(version, target);
  const named = [...patches, ...minors, target].filter(isFloor).map(minorOf);
  return named.length === 0 || minorOf(version) <= Math.max(...named);
}

function remedyOf(bulletin: Bulletin, version: string): string {
  const { patches, target } = bulletin;
  const patch = patchOf(bulletin, minorOf(version)) ?? (minorOf(target) === minorOf(version) ? target : undefined);
  const newer = patchOf(bulletin, minorOf(patches.find((each) => minorOf(each) > minorOf(version)) ?? ""));
  const way = newer ? `; the next is ${newer}` : " yet";
  return patch ? `It is patched in ${patch}.` : `${minorName(minorOf(version))} has no patch${way}.`;
}

/**
 * `versions` are those that a resource runs. An Autopilot cluster answers for its nodes' version too. No version shows
 * that manual steps were taken, so one of the resource's `labels` must say so.
 */
export function bulletinRisks(
  bulletins: Bulletin[],
  versions: { controlPlane?: string; nodes?: string },
  labels: JsonObject,
): Risk[] {
  const risks = bulletins.flatMap((bulletin): Risk[] => {
    const { id, affects, severity, cveIds, description, uri, manualSteps, patches } = bulletin;
    const running = (affects ? [versions[affects]] : [versions.controlPlane, versions.nodes]).filter(
      (each) => each !== undefined,
    );
    const isDone = manualSteps && getAt(labels, [id.toLowerCase()]) === "done";
    const version = isDone && patches.length === 0 ? undefined : running.find((each) => lacksPatch(bulletin, each));
    const steps = manualSteps && !isDone && running.length > 0;
    if (!version && !steps) return [];
    const manual = `It needs manual steps. Once they are taken, add \`${id.toLowerCase()}: done\` to metadata.labels.`;
    const message = [`${id}:`, version && remedyOf(bulletin, version), steps && manual, description, uri]
      .filter(Boolean)
      .join(" ");
    return [{ kind: "SecurityBulletin", severity, id, message, cveIds }];
  });
  return [...new Map(risks.map((risk) => [risk.id, risk])).values()];
}
