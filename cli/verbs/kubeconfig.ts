import { readViews, statusesOf } from "../../shared/api/status/statuses.ts";
import { textOf } from "../../shared/api/core/values.ts";
import { groupByCluster, idOf } from "../../shared/api/core/vocabulary.ts";
import type { JsonObject } from "../../shared/spec/json.ts";
import type { ResourceStatus } from "../../shared/status/resource-status.ts";
import { selectChosen } from "../session/choice.ts";
import { type Args, type Context, EXIT, Failure } from "../io/context.ts";
import { needInstallation, withSession } from "../session/installation.ts";
import { printData } from "../render/data.ts";
import { displayNames } from "../../shared/api/core/display-names.ts";

const HOST = /^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/i;
const BASE64 = /^[A-Za-z0-9+/]+={0,2}$/;

const PLUGIN = {
  apiVersion: "client.authentication.k8s.io/v1beta1",
  command: "gke-gcloud-auth-plugin",
  installHint: "Install it with: gcloud components install gke-gcloud-auth-plugin",
  provideClusterInfo: true,
};

/** kubectl sends the user's token to this server, so it must be a host and nothing more. */
function serverOf(name: string, status: ResourceStatus | undefined, args: Args): JsonObject {
  if (!status) throw new Failure(`${name} has no spec of its own, so its endpoint is not recorded.`);
  const { endpoint, dnsEndpoint, caCertificate } = status.observed;
  const host = textOf(args.dnsEndpoint ? dnsEndpoint : endpoint || dnsEndpoint);
  if (!host) throw new Failure(`${name} has no ${args.dnsEndpoint ? "DNS " : ""}endpoint. It is ${status.phase}.`);
  if (!HOST.test(host)) throw new Failure(`The endpoint recorded for ${name} is not a host name or an IP address.`);
  // The DNS endpoint has a public certificate, which the cluster's own authority did not sign.
  if (host === dnsEndpoint) return { server: `https://${host}` };
  if (!BASE64.test(textOf(caCertificate))) throw new Failure(`No valid CA certificate is recorded for ${name}.`);
  return { server: `https://${host}`, "certificate-authority-data": caCertificate };
}

export function kubeconfig(context: Context, args: Args): Promise<number> {
  return withSession(context, needInstallation(context, args), async (session) => {
    const clusters = [...groupByCluster((await selectChosen(session, args)).specs).keys()];
    const statuses = new Map(statusesOf(await readViews(session, clusters)).map((each) => [each.resource, each]));
    const displayName = displayNames(clusters);
    const entries = clusters.map((resource) => {
      const { project, location, cluster } = idOf(resource);
      return {
        name: `gke_${project}_${location}_${cluster}`,
        cluster: serverOf(displayName(resource), statuses.get(resource), args),
      };
    });
    if (session.installation.kind === "local")
      context.terminal.warn("GKE is simulated here, so kubectl has nothing to reach.");
    await printData(context, args, {
      apiVersion: "v1",
      kind: "Config",
      "current-context": entries[0]?.name,
      clusters: entries,
      contexts: entries.map(({ name }) => ({ name, context: { cluster: name, user: name } })),
      users: entries.map(({ name }) => ({ name, user: { exec: PLUGIN } })),
    });
    return EXIT.done;
  });
}
