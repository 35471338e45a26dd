/** What Recommender reports of a cluster's use of deprecated APIs. GKE holds only its own upgrades for them. */
import { poolsOf } from "../../fields/observed.ts";
import { clip, getAt, type Json, type JsonObject, listOf, textOf } from "../../spec/json.ts";
import { idOf } from "../../spec/names.ts";
import { isoTime } from "../../spec/time.ts";
import { minorName, minorOf } from "../../spec/versions.ts";
import type { Draft } from "../core/draft.ts";
import { clusterDocument, type Deprecation, found, type PlanInput } from "../core/input.ts";
import type { Step, StepOf } from "../core/step.ts";
import { DAY } from "../core/timing.ts";
import { isUnderWay } from "../state/pending-writes.ts";

/** Subtypes that have no version in their name or their content. With `onNodes`, the harm comes from a pool's upgrade. */
const SUBTYPES = new Map<string, { minor: number; onNodes?: true }>([
  ["EXEC_PROBE_TIMEOUT", { minor: 35, onNodes: true }],
  ["DEPRECATION_CONTAINERD_V1_SCHEMA_IMAGES", { minor: 33, onNodes: true }],
  ["DEPRECATION_CONTAINERD_V1ALPHA2_CRI_API", { minor: 33, onNodes: true }],
  ["DEPRECATION_CONTAINERD_V2_CONFIG_REGISTRY_CONFIGS", { minor: 33, onNodes: true }],
  ["DEPRECATION_K8S_SHA_1_CERTIFICATE", { minor: 29 }],
  ["WINDOWS_CONTAINERD_2", { minor: 35, onNodes: true }],
]);

/** GKE cannot see what runs on Windows nodes, so no insight tells of them. It pauses its own upgrade for every one. */
export function windowsDeprecations(name: string, cluster: JsonObject | undefined): Deprecation[] {
  const id = "WINDOWS_CONTAINERD_2";
  const removedIn = SUBTYPES.get(id)?.minor ?? 0;
  return poolsOf(cluster)
    .filter(
      (pool) => /^windows/i.test(textOf(getAt(pool, "config.imageType"))) && minorOf(textOf(pool.version)) < removedIn,
    )
    .map((pool) => ({
      cluster: name,
      id,
      removedIn,
      use: `perhaps containerd 1 on the Windows pool ${textOf(pool.name)}, where GKE cannot tell`,
    }));
}

/** Recommender may give a version as a number, in which 1.30 has lost its zero. */
function minorIn(version: Json | undefined): number | undefined {
  return minorOf(typeof version === "number" ? version.toFixed(2) : textOf(version).replace(/^v/, "")) || undefined;
}

function useOf(api: Json): string {
  const agents = [getAt(api, "deprecatedClientStats") ?? []].flat().map((client) => textOf(getAt(client, "userAgent")));
  const callers = agents.filter(Boolean).slice(0, 3).join(", ");
  return `${textOf(getAt(api, "api"))}${callers && ` (called by ${callers})`}`;
}

/** A dismissed insight counts too, as it does for GKE. */
export function deprecationsIn(insights: JsonObject[]): Deprecation[] {
  return insights.flatMap((insight) => {
    const id = textOf(insight.insightSubtype);
    const isOther = (!id.startsWith("DEPRECATION_") && !SUBTYPES.has(id)) || undefined;
    const named = Number(/_1_(\d+)_/.exec(id)?.[1]) || SUBTYPES.get(id)?.minor;
    const apis = listOf(getAt(insight, "content.apiDeprecationInsight")).slice(0, 20);
    const uses = apis.map((api) => ({
      removedIn: minorIn(getAt(api, "stopServingVersion")) ?? named,
      use: useOf(api),
    }));
    const all = uses.length > 0 ? uses : [{ removedIn: named, use: textOf(insight.description) || id }];
    return listOf(insight.targetResources)
      .flatMap((target) => /\/clusters\/([^/]+)/.exec(textOf(target))?.[1] ?? [])
      .flatMap((cluster) =>
        all.map(({ removedIn, use }) => ({ cluster, id, removedIn, isOther, use: clip(use, 200) })),
      );
  });
}

const crosses = (step: Step, minor: number): boolean =>
  step.kind === "upgrade" && minorOf(step.from) < minor && minor <= step.minor;

/** A control plane's upgrade to the next minor, or a pool's to one that is known to break something on nodes. */
const mayBreak = (step: Step): step is StepOf<"upgrade"> =>
  step.kind === "upgrade" &&
  (step.pool
    ? [...SUBTYPES.values()].some(({ minor, onNodes }) => onNodes && crosses(step, minor))
    : crosses(step, step.minor));

/** Without a newer answer, one that found nothing stops counting after this time. */
const STALE_AFTER = 7 * DAY;

function knownOf({ cluster, observation }: PlanInput, { pool }: Step): Deprecation[] {
  const name = idOf(cluster).cluster;
  const pools = { nodePools: poolsOf(observation.cluster).filter((each) => (pool ?? each.name) === each.name) };
  return [
    ...(found(observation.deprecations) ?? []).filter((each) => each.cluster === name),
    ...windowsDeprecations(name, pools),
  ];
}

export const showStale = ({ at, error }: { at: number; error: string }): string =>
  `Recommender's last answer is from ${isoTime(at)} (${error})`;

/** Why an upgrade may break what runs on the cluster, as a sentence with no full stop. Under `hold`, it needs approval. */
export function deprecationRisk(input: PlanInput, step: Step): string | undefined {
  const { deprecations } = input.observation;
  if (!mayBreak(step)) return undefined;
  const version = minorName(step.minor);
  const applies = ({ id, removedIn = step.minor, isOther }: Deprecation): boolean =>
    !isOther && crosses(step, removedIn) && (!step.pool || SUBTYPES.get(id)?.onNodes === true);
  const uses = knownOf(input, step)
    .filter(applies)
    .map(({ use, removedIn }) => (removedIn ? use : `perhaps ${use}`));
  if (uses.length > 0) return clip(`${version} removes what GKE reports in use: ${uses.join("; ")}`, 600);
  const unknown = `It is unknown whether ${version} removes an API in use`;
  if (!deprecations || "error" in deprecations) return deprecations && `${unknown} (${deprecations.error})`;
  return deprecations.stale && input.now - deprecations.stale.at > STALE_AFTER ? unknown : undefined;
}

/** What else is worth knowing before a minor upgrade. It holds nothing. */
export function insightNotes(input: PlanInput, step: Step): string[] {
  const { deprecations } = input.observation;
  if (!mayBreak(step) || !deprecations || "error" in deprecations) return [];
  const others = step.pool ? [] : [...new Set(knownOf(input, step).flatMap(({ id, isOther }) => (isOther ? id : [])))];
  return [
    ...(deprecations.stale ? [`${showStale(deprecations.stale)}.`] : []),
    ...(others.length > 0
      ? [clip(`GKE also reports ${others.join(", ")}, which may bear on an upgrade: see \`gker inventory\`.`, 600)]
      : []),
  ];
}

export const holdsForDeprecations = (input: PlanInput): boolean =>
  clusterDocument(input)?.policy.deprecatedApis === "hold";

/** While a write keeps an upgrade from starting, the polls of that write need not ask. */
export function deprecationNeeds({ state, observation }: PlanInput, steps: Step[]): Draft["needs"] {
  const mayStart = (step: Step): boolean =>
    !state.writes.some(
      (write) => isUnderWay(write) && (!step.pool || !write.pool || write.impact === "recreates-nodes"),
    );
  return observation.cluster && steps.some((step) => mayBreak(step) && mayStart(step)) ? [{ deprecations: true }] : [];
}
