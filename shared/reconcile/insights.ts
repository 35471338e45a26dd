/** Reading Recommender, and what to do when another service than GKE cannot be read. */
import type { Deprecation, Kept } from "../plan/core/input.ts";
import { HOUR } from "../plan/core/timing.ts";
import { deprecationsIn } from "../plan/upgrade/deprecations.ts";
import { clip } from "../spec/json.ts";
import { DEPRECATIONS } from "../store/kinds.ts";
import type { Cache } from "./cache.ts";
import { CODE, isApiDisabled } from "./errors.ts";
import type { Advice, GkeError } from "./ports.ts";

const SERVICES = {
  GKE: { api: "container", role: "container.clusterViewer" },
  Recommender: { api: "recommender", role: "recommender.containerDiagnosisViewer" },
  Logging: { api: "logging", role: "logging.viewer" },
};

/** The cause and its remedy, with no full stop. */
export function whyUnreadable(service: keyof typeof SERVICES, project: string, error: GkeError): string {
  const { api, role } = SERVICES[service];
  const { code, message, reason = "" } = error;
  if (code === CODE.UNAUTHENTICATED)
    return `${service} needs credentials: run \`gcloud auth application-default login\``;
  if (/quota project/i.test(message))
    return `${service} needs a quota project: run \`gcloud auth application-default set-quota-project ${project}\``;
  if (code !== CODE.PERMISSION_DENIED) return `${service} could not be read: ${clip(message, 200).replace(/\.$/, "")}`;
  // With a person's credentials, Google checks that person's quota project, and names it in the error.
  const named = /in project ([-\w.:]+) before/.exec(message)?.[1] ?? project;
  return isApiDisabled(`${reason} ${message}`)
    ? `${service}'s API is off: run \`gcloud services enable ${api}.googleapis.com --project ${named}\``
    : `${service} may not be read: ask for roles/${role} in project ${project}`;
}

/** Google refreshes insights about daily, and allows an organisation without a support plan 100 reads a day. */
const INSIGHTS_AGE = 12 * HOUR;

export function readDeprecations(
  advice: Pick<Advice, "listInsights">,
  cache: Cache,
  parent: string,
): Promise<Kept<Deprecation[]>> {
  return cache<Deprecation[]>(DEPRECATIONS, parent, INSIGHTS_AGE, async () => {
    const listed = await advice.listInsights(parent);
    return listed.ok
      ? { value: deprecationsIn(listed.value) }
      : { error: whyUnreadable("Recommender", parent.split("/")[1] ?? "", listed.error) };
  });
}
