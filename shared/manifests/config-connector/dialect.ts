import { TELEMETRY } from "../../spec/aliases.ts";
import { getAt, listOf, objectOf } from "../../spec/json.ts";
import { namePartFault, type ResourceId } from "../../spec/names.ts";
import {
  type Candidate,
  type Clusters,
  type Dialect,
  newCandidate,
  noteOrigin,
  setPolicy,
} from "../objects/candidate.ts";
import { clusterIdOf, type Naming, type Parent, poolIdOf, stated } from "../objects/identity.ts";
import {
  annotation,
  choiceAt,
  fail,
  flagAt,
  type Item,
  namespaceOf,
  onlyKeys,
  type Place,
  quote,
  textAt,
  textMapAt,
  valueAt,
  warn,
} from "../objects/item.ts";
import { itemsOf, named } from "../objects/lookup.ts";
import { settleAsProvider } from "../provider/settle.ts";
import { findNamed, guessLink, linkTo, literalAt, type Referent } from "../translation/references.ts";
import { checkEnvelope, dropField, setField, specSource } from "../translation/settle.ts";
import { translate } from "../translation/translate.ts";
import { KCC_FIELDS } from "./fields.ts";

const DOMAIN = "cnrm.cloud.google.com";
const PROJECT = annotation(`${DOMAIN}/project-id`);
const NOT_PROJECTS = ["default", "config-control"];

type Type = [service: string, kind: string];

const TYPES: Record<Referent, Type> = {
  network: ["compute", "ComputeNetwork"],
  subnetwork: ["compute", "ComputeSubnetwork"],
  account: ["iam", "IAMServiceAccount"],
  topic: ["pubsub", "PubSubTopic"],
  nodeGroup: ["compute", "ComputeNodeGroup"],
  placementPolicy: ["compute", "ComputeResourcePolicy"],
  kmsKey: ["kms", "KMSCryptoKey"],
  secretVersion: ["secretmanager", "SecretManagerSecretVersion"],
};

/** Resources whose path includes a parent: a KMS key's names its key ring, found through `keyRingRef`. */
const NESTED: Partial<Record<Referent, { ref: string; parent: Type; parents: string; children: string }>> = {
  kmsKey: { ref: "keyRingRef", parent: ["kms", "KMSKeyRing"], parents: "keyRings", children: "cryptoKeys" },
  secretVersion: {
    ref: "secretRef",
    parent: ["secretmanager", "SecretManagerSecret"],
    parents: "secrets",
    children: "versions",
  },
};

function namingOf(item: Item): Naming {
  const namespace = namespaceOf(item);
  const [home] = named(itemsOf(item.input, "", "Namespace"), namespace);
  const mayBeProject = namespace && !NOT_PROJECTS.includes(namespace) && !namePartFault("project", namespace);
  const resourceID = stated(item, ["spec", "resourceID"]);
  return {
    name: resourceID.value ? resourceID : stated(item, ["metadata", "name"]),
    project: stated(item, PROJECT),
    location: stated(item, ["spec", "location"]),
    inheritedProject: home && textAt(home, PROJECT),
    guessedProject: mayBeProject ? namespace : undefined,
  };
}

function projectOf(object: Item, user: ResourceId): string {
  const { project, inheritedProject, guessedProject } = namingOf(object);
  const referred = textAt(object, ["spec", "projectRef", "external"])?.replace(/^projects\//, "");
  return (
    referred ?? project.value ?? inheritedProject ?? object.input.options.project ?? guessedProject ?? user.project
  );
}

const find = (item: Item, place: Place, [service, kind]: Type): Item | "missing" | undefined =>
  findNamed(item, place, itemsOf(item.input, `${service}.${DOMAIN}`, kind));

function linkOf(object: Item, referent: Referent, user: ResourceId): string | undefined {
  const name = namingOf(object).name.value ?? "";
  const nested = NESTED[referent];
  if (!nested)
    return linkTo(referent, user, {
      name,
      project: projectOf(object, user),
      region: textAt(object, ["spec", "region"]),
    });
  // A secret version gets its number from Secret Manager, not from its object's name.
  if (referent === "secretVersion" && !textAt(object, ["spec", "resourceID"])) return undefined;
  const external = literalAt(object, ["spec", nested.ref, "external"]);
  if (external) return `${external}/${nested.children}/${name}`;
  const parent = find(object, ["spec", nested.ref], nested.parent);
  if (typeof parent !== "object") return undefined;
  const { name: parentName, location } = namingOf(parent);
  const scope = `projects/${projectOf(parent, user)}${location.value ? `/locations/${location.value}` : ""}`;
  return `${scope}/${nested.parents}/${parentName.value}/${nested.children}/${name}`;
}

function resolve({ item, id }: Candidate, place: Place, referent: Referent): string | undefined {
  if (!String(place.at(-1)).endsWith("Ref")) return literalAt(item, place);
  onlyKeys(item, place, ["external", "name", "namespace", "kind"]);
  if (textAt(item, [...place, "external"])) return literalAt(item, [...place, "external"]);
  const object = find(item, place, TYPES[referent]);
  if (!object || !id) return undefined;
  if (object === "missing") return guessLink(item, place, referent, id);
  return (
    linkOf(object, referent, id) ?? fail(item, place, "the input does not tell its whole path; give that as external")
  );
}

function parentOf(item: Item): Parent | undefined {
  const place = ["spec", "clusterRef"];
  onlyKeys(item, place, ["external", "name", "namespace"]);
  const external = stated(item, [...place, "external"]);
  if (external.value) return external;
  const cluster = find(item, place, ["container", "ContainerCluster"]);
  if (cluster !== "missing") return cluster;
  const name = stated(item, [...place, "name"]);
  warn(item, place, `${quote(name.value ?? "")} is not in the input; assuming that it is the cluster's name in GKE`);
  return name;
}

/** Config Connector copies a cluster's Kubernetes labels to Google Cloud, except those with a prefix. */
function addResourceLabels(candidate: Candidate): void {
  const labels = Object.entries(textMapAt(candidate.item, ["metadata", "labels"])).filter(
    ([key]) => !/\/|^managed-by-cnrm$|^cnrm-lease-/.test(key),
  );
  if (labels.length === 0) return;
  const older = objectOf(getAt(candidate.spec, "resourceLabels"));
  setField(candidate, "resourceLabels", { ...older, ...Object.fromEntries(labels) }, ["metadata", "labels"]);
  for (const key of Object.keys(older)) {
    noteOrigin(candidate, ["spec", "resourceLabels", key], ["spec", "labels", key]);
  }
}

function readRemoveDefaultPool(candidate: Candidate): void {
  const { item } = candidate;
  const current = annotation(`${DOMAIN}/remove-default-node-pool`);
  const older = ["spec", "removeDefaultNodePool"];
  if (valueAt(item, older) !== undefined)
    warn(item, older, `an older spelling, read as the annotation ${current.at(-1)}`);
  // `config-connector export` writes <nil> for an annotation that is not set.
  const place = [undefined, "<nil>"].includes(textAt(item, current)) ? older : current;
  if (flagAt(item, place)) setPolicy(candidate, "removeDefaultPool", true, place);
}

/** Config Connector accepts fields that exclude each other, such as two kinds of window. Keep the one that it sends. */
function dropOverruled(candidate: Candidate): void {
  if (getAt(candidate.spec, "maintenancePolicy.window.dailyMaintenanceWindow")) {
    dropField(
      candidate,
      "maintenancePolicy.window.recurringWindow",
      "Config Connector sends only dailyMaintenanceWindow when both are set",
    );
  }
  for (const { service, config } of TELEMETRY) {
    const components = listOf(getAt(candidate.spec, `${config}.componentConfig.enableComponents`));
    if (getAt(candidate.spec, service) === "none" && components.length > 0) {
      dropField(candidate, config, `${service} is none, which switches all of this off; remove one of the two`);
    }
  }
}

function finishCluster(candidate: Candidate): void {
  dropOverruled(candidate);
  addResourceLabels(candidate);
  readRemoveDefaultPool(candidate);
  const pool = "workloadIdentityConfig.workloadPool";
  if (candidate.id && getAt(candidate.spec, pool) === "default") {
    setField(candidate, pool, `${candidate.id.project}.svc.id.goog`, specSource(candidate, pool));
  }
}

function candidates(item: Item, clusters: Clusters): Candidate[] {
  checkEnvelope(item);
  const candidate = clusters.ids.has(item)
    ? newCandidate(item, "Cluster", clusters.ids.get(item))
    : newCandidate(item, "NodePool", poolIdOf(item, parentOf(item), namingOf(item), clusters));
  candidate.spec = translate(
    { candidate, table: KCC_FIELDS, resolve: (place, referent) => resolve(candidate, place, referent) },
    ["spec"],
  );
  const deletion = annotation(`${DOMAIN}/deletion-policy`);
  const abandons = choiceAt(item, deletion, ["abandon", "delete", "none"]) === "abandon";
  if (abandons || candidate.kind === "Cluster")
    setPolicy(candidate, "onDelete", abandons ? "abandon" : "delete", deletion);
  if (candidate.kind === "Cluster") finishCluster(candidate);
  return [settleAsProvider(candidate)];
}

export const CONFIG_CONNECTOR: Dialect = {
  groups: [`container.${DOMAIN}`],
  kinds: { ContainerCluster: "Cluster", ContainerNodePool: "NodePool" },
  clusterId: (item) => clusterIdOf(item, namingOf(item)),
  candidates,
};
