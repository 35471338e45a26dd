/** What Recommender reports of a cluster's use of deprecated APIs. GKE holds only its own upgrades for them. */
import { clip, getAt, type Json, type JsonObject, listOf, textOf } from "../../spec/json.ts";
import { idOf } from "../../spec/names.ts";
import { minorName, minorOf } from "../../spec/versions.ts";
import type { Draft } from "../core/draft.ts";
import { clusterDocument, type Deprecation, found, type PlanInput } from "../core/input.ts";
import type { Step } from "../core/step.ts";
import { isUnderWay } from "../state/pending-writes.ts";

/** Subtypes that have no version in their name or their content. */
const REMOVED_IN = new Map([
  ["DEPRECATION_CONTAINERD_V1_SCHEMA_IMAGES", 33],
  ["DEPRECATION_CONTAINERD_V1ALPHA2_CRI_API", 33],
]);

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
    if (!id.startsWith("DEPRECATION_")) return [];
    const named = Number(/_1_(\d+)_/.exec(id)?.[1]) || REMOVED_IN.get(id);
    const apis = listOf(getAt(insight, "content.apiDeprecationInsight")).slice(0, 20);
    const uses = apis.map((api) => ({
      removedIn: minorIn(getAt(api, "stopServingVersion")) ?? named,
      use: useOf(api),
    }));
    const all = uses.length > 0 ? uses : [{ removedIn: named, use: textOf(insight.description) || id }];
    return listOf(insight.targetResources)
      .flatMap((target) => /\/clusters\/([^/]+)/.exec(textOf(target))?.[1] ?? [])
      .flatMap((cluster) => all.map(({ removedIn, use }) => ({ cluster, id, removedIn, use: clip(use, 200) })));
  });
}

const isMinorUpgrade = ({ kind, pool, changes: [change] }: Step): boolean =>
  kind === "upgrade" && !pool && minorOf(textOf(change?.to)) > minorOf(textOf(change?.from));

/** Why a control plane's upgrade may break its clients, as a sentence with no full stop. */
export function deprecationRisk(input: PlanInput, step: Step): string | undefined {
  const { deprecations } = input.observation;
  if (step.kind !== "upgrade" || !isMinorUpgrade(step) || !deprecations) return undefined;
  const version = minorName(step.minor);
  if ("error" in deprecations)
    return holdsForDeprecations(input)
      ? `It is unknown whether ${version} removes an API in use (${deprecations.error})`
      : undefined;
  const uses = (found(deprecations) ?? [])
    .filter(
      ({ cluster, removedIn }) => cluster === idOf(input.cluster).cluster && (removedIn ?? step.minor) === step.minor,
    )
    .map(({ use, removedIn }) => (removedIn ? use : `perhaps ${use}`));
  return uses.length > 0 ? clip(`${version} removes what GKE reports in use: ${uses.join("; ")}`, 600) : undefined;
}

export const holdsForDeprecations = (input: PlanInput): boolean =>
  clusterDocument(input)?.policy.deprecatedApis === "hold";

/** While a write is under way no upgrade of the control plane starts, so its polls need not ask. */
export function deprecationNeeds({ state, observation }: PlanInput, steps: Step[]): Draft["needs"] {
  const matters = observation.cluster && steps.some(isMinorUpgrade) && !state.writes.some(isUnderWay);
  return matters ? [{ deprecations: true }] : [];
}
