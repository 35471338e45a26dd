import { getAt, isObject, type Json, type JsonObject, objectOf, type Path, sameJson } from "../../spec/json.ts";
import {
  type Candidate,
  type Clusters,
  type Dialect,
  newCandidate,
  noteOrigin,
  setPolicy,
  sourceOf,
} from "../objects/candidate.ts";
import { clusterIdOf, poolIdOf } from "../objects/identity.ts";
import { annotation, choiceAt, fail, flagAt, type Item, onlyKeys, type Place, valueAt, warn } from "../objects/item.ts";
import { settleAsProvider } from "../provider/settle.ts";
import { checkEnvelope } from "../translation/settle.ts";
import { translate } from "../translation/translate.ts";
import { CROSSPLANE_FIELDS } from "./fields.ts";
import { DOMAINS, namingOf, parentOf, resolve, settingPlace } from "./references.ts";

const SECRET_KEYS = ["writeConnectionSecretToRef", "publishConnectionDetailsTo"];
const POLICY_KEYS = ["deletionPolicy", "managementPolicies", "managementPolicy", "providerConfigRef", "providerRef"];
const ACTIONS = ["Observe", "Create", "Update", "Delete", "LateInitialize"] as const;
type Action = (typeof ACTIONS)[number];

const OLDER_POLICIES: Record<string, readonly Action[]> = {
  FullControl: ACTIONS,
  ObserveOnly: ["Observe"],
  OrphanOnDelete: ["Observe", "Create", "Update"],
};

/** The actions that `managementPolicies`, or the older `managementPolicy`, allows, and which of the two was read. */
function actionsOf(item: Item): { actions: readonly Action[]; place: Place } {
  const place = ["spec", "managementPolicies"];
  const list = valueAt(item, place);
  if (Array.isArray(list)) {
    const named = list.map((_, index) => choiceAt(item, [...place, index], [...ACTIONS, "*"]));
    return { actions: ACTIONS.filter((action) => named.includes(action) || named.includes("*")), place };
  }
  if (list !== undefined) fail(item, place, "must be a list");
  const older = ["spec", "managementPolicy"];
  return { actions: OLDER_POLICIES[choiceAt(item, older, Object.keys(OLDER_POLICIES)) ?? ""] ?? ACTIONS, place: older };
}

function readPolicy(candidate: Candidate): void {
  const { item } = candidate;
  const { actions, place } = actionsOf(item);
  const paused = annotation("crossplane.io/paused");
  if (actions.includes("Create") !== actions.includes("Update")) {
    fail(
      item,
      place,
      "has only one of Create and Update, which no mode matches; list both or neither, and see the annotations gke-reconciler/create and gke-reconciler/ignore",
    );
  }
  if (flagAt(item, paused)) setPolicy(candidate, "mode", "paused", paused);
  else if (!actions.includes("Update"))
    setPolicy(candidate, "mode", actions.length === 0 ? "paused" : "observe", place);

  const orphans =
    choiceAt(item, ["spec", "deletionPolicy"], ["Delete", "Orphan"]) === "Orphan" || !actions.includes("Delete");
  if (orphans) setPolicy(candidate, "onDelete", "abandon", place);
  if (candidate.kind === "NodePool") return;
  const protection = settingPlace(item, "deletionProtection");
  const isProtected = flagAt(item, protection) ?? true;
  if (!orphans) setPolicy(candidate, "onDelete", isProtected ? "refuse" : "delete", protection);
  const removal = settingPlace(item, "removeDefaultNodePool");
  if (flagAt(item, removal)) setPolicy(candidate, "removeDefaultPool", true, removal);
}

function translateProvider(candidate: Candidate, key: string): JsonObject {
  return translate(
    { candidate, table: CROSSPLANE_FIELDS, resolve: (place, referent) => resolve(candidate, place, referent) },
    ["spec", key],
  );
}

/** Adds the values of `initProvider` that `forProvider` does not set, and returns their paths. */
function addInitial(candidate: Candidate): Path[] {
  const initial: Candidate = { ...candidate, origins: new Map() };
  const added: Path[] = [];
  const merge = (lasting: Json | undefined, value: Json | undefined, path: Path): Json | undefined => {
    if (isObject(value)) {
      const members = Object.entries(value)
        .map(([key, member]) => [key, merge(getAt(lasting, [key]), member, [...path, key])] as const)
        .filter(([, member]) => member !== undefined);
      return members.length > 0 ? { ...objectOf(lasting), ...Object.fromEntries(members) } : lasting;
    }
    const source = sourceOf(initial, ["spec", ...path]);
    if (lasting !== undefined) {
      if (!sameJson(lasting, value)) warn(candidate.item, source, "dropped: forProvider sets it too");
      return lasting;
    }
    noteOrigin(candidate, ["spec", ...path], source);
    added.push(path);
    return value;
  };
  candidate.spec = merge(candidate.spec, translateProvider(initial, "initProvider"), []);
  return added;
}

function candidates(item: Item, clusters: Clusters): Candidate[] {
  checkEnvelope(item);
  onlyKeys(item, ["spec"], ["forProvider", "initProvider", ...POLICY_KEYS, ...SECRET_KEYS]);
  for (const key of SECRET_KEYS.filter((name) => valueAt(item, ["spec", name]))) {
    warn(
      item,
      ["spec", key],
      "dropped: no Kubernetes Secret is written; `gker kubeconfig` prints access to the cluster",
    );
  }
  const candidate = clusters.ids.has(item)
    ? newCandidate(item, "Cluster", clusters.ids.get(item))
    : newCandidate(item, "NodePool", poolIdOf(item, parentOf(item), namingOf(item), clusters));
  candidate.spec = translateProvider(candidate, "forProvider");
  const initialOnly = addInitial(candidate);
  readPolicy(candidate);
  settleAsProvider(candidate);
  const ignore = new Set(
    initialOnly.filter((path) => getAt(candidate.spec, path) !== undefined).map((path) => path.join(".")),
  );
  if (candidate.kind === "NodePool" && flagAt(item, settingPlace(item, "ignoreNodeCountChanges")))
    ignore.add("nodeCount");
  if (ignore.size > 0) setPolicy(candidate, "ignore", [...ignore], ["spec", "initProvider"]);
  return [candidate];
}

export const CROSSPLANE: Dialect = {
  groups: DOMAINS.map((domain) => `container.${domain}`),
  kinds: { Cluster: "Cluster", NodePool: "NodePool" },
  clusterId: (item) => clusterIdOf(item, namingOf(item)),
  candidates,
};
