/** The ways to a cluster's Kubernetes API, in the order in which they are tried. Each host is one that GKE's API named. */
import { getAt, type JsonObject, textOf } from "../../spec/json.ts";
import type { KubernetesRoute } from "./port.ts";

const DNS_NAME = /^[-a-z0-9]+\.[-a-z0-9]+\.gke\.goog$/;
const MEMBERSHIP =
  /^\/\/gkehub\.googleapis\.com\/(projects\/[-a-z0-9.:]+\/locations\/([-a-z0-9]+))\/memberships\/([-a-z0-9]+)$/;
const ADDRESS = /^\d{1,3}(\.\d{1,3}){3}(:\d{1,5})?$/;

type Way = Omit<KubernetesRoute, "cluster">;

/** The DNS endpoint's certificate comes from a public root, so a check against the cluster's own CA would fail. */
function dnsEndpoint(live: JsonObject): Way[] {
  const config = getAt(live, "controlPlaneEndpointsConfig.dnsEndpointConfig");
  const host = textOf(getAt(config, "endpoint"));
  return getAt(config, "allowExternalTraffic") && DNS_NAME.test(host) ? [{ way: "dns", url: `https://${host}` }] : [];
}

function gateway(live: JsonObject): Way[] {
  const [, parent, location, name] = MEMBERSHIP.exec(textOf(getAt(live, "fleet.membership"))) ?? [];
  const host = `${location === "global" ? "" : `${location}-`}connectgateway.googleapis.com`;
  return name ? [{ way: "gateway", url: `https://${host}/v1/${parent}/gkeMemberships/${name}` }] : [];
}

/** Without the cluster's CA, a request would trust the public roots, and so whoever has that address now. */
function publicAddress(live: JsonObject): Way[] {
  const config = getAt(live, "controlPlaneEndpointsConfig.ipEndpointsConfig");
  const isPublic = config
    ? getAt(config, "enabled") !== false && getAt(config, "enablePublicEndpoint") === true
    : !getAt(live, "privateClusterConfig.enablePrivateEndpoint");
  const host = textOf(live.endpoint);
  const ca = Buffer.from(textOf(getAt(live, "masterAuth.clusterCaCertificate")), "base64").toString();
  return isPublic && ADDRESS.test(host) && ca ? [{ way: "address", url: `https://${host}`, ca }] : [];
}

export const routesTo = (cluster: string, live: JsonObject): KubernetesRoute[] =>
  [dnsEndpoint, gateway, publicAddress].flatMap((find) => find(live)).map((way) => ({ ...way, cluster }));
