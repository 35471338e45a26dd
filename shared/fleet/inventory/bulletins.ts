/** Security bulletins. GKE sends each to the clusters that it affects, once, so each cluster's are kept. */
import { parse, serialize } from "../../reconcile/envelopes.ts";
import type { Store } from "../../reconcile/ports.ts";
import { clip, getAt, type JsonObject, listOf, objectOf, sameJson, textOf } from "../../spec/json.ts";
import { clusterName, idOf } from "../../spec/names.ts";
import { SEVERITIES, type Severity } from "../../spec/severity.ts";
import { compareVersions, isFloor, meetsFloor, minorName, minorOf } from "../../spec/versions.ts";
import type { Risk } from "./entry.ts";

/** It is stored as it stands, so it may only gain fields. */
export interface Bulletin {
  id: string;
  /** GKE sends one notification for each. If it names neither, both are taken to be affected. */
  affects?: "controlPlane" | "nodes";
  severity: Severity;
  cveIds: string[];
  description: string;
  uri: string;
  minors: string[];
  patches: string[];
  /** It is on offer in the cluster's location. */
  target: string;
  manualSteps: boolean;
}

const AFFECTS: Record<string, Bulletin["affects"]> = {
  RESOURCE_TYPE_CONTROLPLANE: "controlPlane",
  RESOURCE_TYPE_NODE: "nodes",
};

/** A SecurityBulletinEvent, cut to a size of which a document holds many. A severity that we do not know is high. */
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

/** GKE may send a bulletin again with more patches. Messages come in any order, so the one with more of them counts. */
export function withBulletin(known: Bulletin[], added: Bulletin): Bulletin[] {
  const old = known.find((each) => isSame(each, added));
  if (!old) return [...known, added];
  return old.patches.length > added.patches.length ? known : known.map((each) => (each === old ? added : each));
}

const PREFIX = "bulletins/";
/** GKE publishes about seventy a year. */
const KEPT_BYTES = 800 * 1024;

function newest(bulletins: Bulletin[]): Bulletin[] {
  let size = 0;
  return bulletins
    .toReversed()
    .filter((each) => (size += Buffer.byteLength(JSON.stringify(each))) <= KEPT_BYTES)
    .reverse();
}

export async function recordBulletin(store: Store, cluster: string, bulletin: Bulletin): Promise<void> {
  const key = `${PREFIX}${cluster}`;
  for (let attempt = 0; attempt < 5; attempt++) {
    const stored = await store.read("inventory", key);
    const known = stored ? parse<{ bulletins: Bulletin[] }>(stored).bulletins : [];
    const bulletins = newest(withBulletin(known, bulletin));
    if (sameJson(bulletins, known)) return;
    const envelope = serialize(key, idOf(cluster).project, { bulletins });
    if ((await store.write("inventory", key, envelope, { expected: stored?.version, last: true })).kind === "written")
      return;
  }
  throw new Error(`The record of ${key} keeps changing`);
}

/** By the cluster's full name. */
export type Bulletins = Map<string, Bulletin[]>;

export async function readBulletins(store: Store, project: string): Promise<Bulletins> {
  const envelopes = (await store.readProject("inventory", project)).filter(({ key }) => key.startsWith(PREFIX));
  return new Map(
    envelopes.map((each) => [each.key.slice(PREFIX.length), parse<{ bulletins: Bulletin[] }>(each).bulletins]),
  );
}

/** Adds those in a project's log entries, which come newest first. */
export function withLogged(stored: Bulletins, project: string, entries: JsonObject[]): Bulletins {
  const all = new Map(stored);
  for (const entry of entries.toReversed()) {
    const label = (name: string): string => textOf(getAt(entry, ["resource", "labels", name]));
    const cluster = clusterName({ project, location: label("location"), cluster: label("cluster_name") });
    all.set(cluster, withBulletin(all.get(cluster) ?? [], readBulletin(objectOf(entry.jsonPayload))));
  }
  return all;
}

/** A minor with no patch of its own is safe only if it is newer than all that the bulletin names. */
function lacksPatch({ patches, minors, target }: Bulletin, version: string): boolean {
  const patch = patches.find((each) => minorOf(each) === minorOf(version));
  if (patch) return !meetsFloor(version, patch);
  if (isFloor(target) && minorOf(target) === minorOf(version)) return !meetsFloor(version, target);
  const named = [...patches, ...minors, target].filter(isFloor).map(minorOf);
  return named.length === 0 || minorOf(version) <= Math.max(...named);
}

function remedyOf({ patches, target, manualSteps }: Bulletin, version: string): string {
  const patch = [...patches, target].find((each) => minorOf(each) === minorOf(version));
  const newer = patches.find((each) => minorOf(each) > minorOf(version));
  const way = newer ? `; the next is ${newer}` : " yet";
  const upgrade = patch ? `It is patched in ${patch}.` : `${minorName(minorOf(version))} has no patch${way}.`;
  return manualSteps ? `${upgrade} It needs manual steps too.` : upgrade;
}

/** `versions` are those that a resource runs. An Autopilot cluster answers for its nodes' too. */
export function bulletinRisks(bulletins: Bulletin[], versions: { controlPlane?: string; nodes?: string }): Risk[] {
  const risks = bulletins.flatMap((bulletin): Risk[] => {
    const { id, affects, severity, cveIds, description, uri } = bulletin;
    const running = affects ? [versions[affects]] : [versions.controlPlane, versions.nodes];
    const version = running.find((each) => each && lacksPatch(bulletin, each));
    if (!version) return [];
    const message = [`${id}: ${remedyOf(bulletin, version)}`, description, uri].filter(Boolean).join(" ");
    return [{ kind: "SecurityBulletin", severity, id, message, cveIds }];
  });
  return [...new Map(risks.map((risk) => [risk.id, risk])).values()];
}
