/** Settings that GKE may refuse, where no recent report confirms it. They are sent with a warning, and GKE decides. */
import { AUTOPROVISIONING } from "../../fields/defaults.ts";
import { withoutOutdated } from "../../fields/dependencies.ts";
import { sliceHostsOf, startsEmpty } from "../../fields/hardware.ts";
import { baseOf } from "../../fields/observed.ts";
import { AUTHORIZED_NETWORKS, IP_ENDPOINTS } from "../../spec/aliases.ts";
import { getAt, type JsonObject } from "../../spec/json.ts";
import type { Kind } from "../../spec/names.ts";
import type { Note } from "../../status/resource-status.ts";
import { activeUpdate, type Step } from "../core/step.ts";
import type { ManagedResource } from "./managed-resource.ts";
import {
  type Effective,
  effectiveIn,
  lacksNoReservation,
  NO_RESERVATION,
  RESERVATION,
  WORKLOAD_POOL,
} from "./prerequisites.ts";

export const AUTOSCALED_BLUE_GREEN = "upgradeSettings.blueGreenSettings.autoscaledRolloutPolicy";

interface Caution {
  /** The unit whose update the caution warns of. With none, the caution warns only of a creation. */
  unit?: string;
  /** `live` is absent for a creation. */
  holds: (own: Effective, live?: JsonObject) => boolean;
  /** The words that follow "GKE may refuse". */
  what: string;
}

const changes = (path: string, own: Effective, live?: JsonObject): boolean =>
  live !== undefined && own(path) !== getAt(live, path);

const needsIdentity = (unit: string, flag: string): Caution => ({
  unit,
  holds: (own) => own(`${unit}.${flag}`) === true && !own(WORKLOAD_POOL) && !own("autopilot.enabled"),
  what: `${unit} without Workload Identity. Set ${WORKLOAD_POOL}.`,
});

const rangeTwice = (range: string): Caution => ({
  holds: (own) => ["SecondaryRangeName", "Ipv4CidrBlock"].every((end) => own(`ipAllocationPolicy.${range}${end}`)),
  what: `ipAllocationPolicy.${range}Ipv4CidrBlock beside the name of a secondary range. Keep one.`,
});

const notOnAutopilot = (path: string, unit?: string): Caution => ({
  unit,
  holds: (own, live) =>
    Boolean(own("autopilot.enabled")) && (live ? changes(path, own, live) : own(path) !== undefined),
  what: `${path} on Autopilot. If it does, remove it.`,
});

const OF_CLUSTERS: Caution[] = [
  {
    unit: "controlPlaneEndpointsConfig",
    holds: (own) =>
      own(`${IP_ENDPOINTS}.enablePublicEndpoint`) === false &&
      own(`${IP_ENDPOINTS}.enabled`) !== false &&
      !own(`${AUTHORIZED_NETWORKS}.enabled`),
    what: "a private endpoint without authorized networks. Set masterAuthorizedNetworksConfig.enabled: true.",
  },
  {
    unit: "autoscaling",
    holds: (own, live) => Boolean(own("autopilot.enabled")) && changes(`${AUTOPROVISIONING}.serviceAccount`, own, live),
    what: "to change Autopilot's node account (serviceAccount). If it does, set it back, or declare a new cluster.",
  },
  {
    unit: "autoscaling",
    holds: (own, live) =>
      own(`${AUTOPROVISIONING}.management.autoUpgrade`) === false &&
      (own("releaseChannel.channel") ?? (live && "UNSPECIFIED")) !== "UNSPECIFIED",
    what: `${AUTOPROVISIONING}.management.autoUpgrade: false on a release channel. Set it to true.`,
  },
  needsIdentity("secretManagerConfig", "enabled"),
  needsIdentity("secretSyncConfig", "enabled"),
  needsIdentity("meshCertificates", "enableCertificates"),
  {
    holds: (own) => own("releaseChannel.channel") === "UNSPECIFIED",
    what: "a cluster with no release channel: it refuses that to new customers, and ends it for all on 2027-06-14. Choose a channel, and hold upgrades with a maintenance exclusion.",
  },
  rangeTwice("cluster"),
  rangeTwice("services"),
  notOnAutopilot("defaultMaxPodsConstraint"),
  notOnAutopilot("addonsConfig.statefulHaConfig.enabled", "addonsConfig.statefulHaConfig"),
];

const needsGvnic = (unit: string, field: string, on: string | boolean): Caution => ({
  unit,
  holds: (own) => own(`${unit}.${field}`) === on && !own("config.gvnic.enabled"),
  what: `${unit} without config.gvnic.enabled: true.`,
});

const OF_POOLS: Caution[] = [
  needsGvnic("networkConfig.networkPerformanceConfig", "totalEgressBandwidthTier", "TIER_1"),
  needsGvnic("config.fastSocket", "enabled", true),
  { unit: "queuedProvisioning", holds: lacksNoReservation, what: `queuedProvisioning without ${NO_RESERVATION}.` },
  {
    unit: "upgradeSettings",
    holds: (own, live) =>
      (own("upgradeSettings.strategy") ?? "SURGE") === "SURGE" &&
      (live ? !own("upgradeSettings.maxSurge") : own("upgradeSettings.maxSurge") === 0) &&
      !own("upgradeSettings.maxUnavailable") &&
      getAt(live, "upgradeSettings.strategy") !== "BLUE_GREEN" &&
      !startsEmpty(own),
    what: "upgradeSettings whose maxSurge and maxUnavailable are both 0, since no node could be upgraded. Raise one.",
  },
  {
    unit: "upgradeSettings",
    holds: (own) => own(AUTOSCALED_BLUE_GREEN) !== undefined && !own("autoscaling.enabled"),
    what: "autoscaledRolloutPolicy without autoscaling. Switch that on.",
  },
  {
    unit: "config.flexStart",
    holds: (own) => own("config.flexStart") === true && Boolean(own("config.spot") || own("config.preemptible")),
    what: "config.flexStart on a Spot or preemptible pool. Keep one.",
  },
  {
    unit: "config.flexStart",
    holds: (own) => own("config.flexStart") === true && own(RESERVATION) !== "NO_RESERVATION",
    what: `config.flexStart without ${NO_RESERVATION}.`,
  },
  {
    unit: "nodeCount",
    holds(own) {
      const [hosts = 1, size] = [sliceHostsOf(own), own("nodeCount") ?? own("initialNodeCount")];
      return hosts > 1 && !own("autoscaling.enabled") && Boolean(size) && size !== hosts;
    },
    what: "a size other than the TPU slice's number of nodes: the topology's chips divided by those of one machine.",
  },
];

const notesOf = (resource: string, cautions: Pick<Caution, "what">[]): Note[] =>
  cautions.map(({ what }) => ({ resource, message: `GKE may refuse ${what}` }));

export function creationCautions(kind: Kind, resource: string, desired: JsonObject): Note[] {
  const own = effectiveIn(desired, undefined);
  return notesOf(
    resource,
    (kind === "Cluster" ? OF_CLUSTERS : OF_POOLS).filter(({ holds }) => holds(own)),
  );
}

export function updateCautions({ kind, document, desired, live }: ManagedResource, steps: Step[]): Note[] {
  const base = baseOf(kind, live);
  const own = effectiveIn(desired, base);
  const cautions = kind === "Cluster" ? OF_CLUSTERS : OF_POOLS;
  const isSent = (unit: string): boolean =>
    unit === "nodeCount" ? steps.some((step) => step.kind === "resize") : activeUpdate(steps, unit) !== undefined;
  const outdated = steps.flatMap((step) =>
    step.kind === "update" && kind === "NodePool" ? withoutOutdated(base, step.result, desired).outdated : [],
  );
  return notesOf(document.resource, [
    ...cautions.filter(({ unit, holds }) => unit && isSent(unit) && holds(own, base)),
    ...outdated
      .filter(({ path }) => path !== "upgradeSettings")
      .map(({ path, on }) => ({
        what: `the new ${on}, since the pool keeps its ${path}, which was chosen for the old one. Declare both, and if that cannot change in place, set policy.replace: createFirst.`,
      })),
  ]);
}
