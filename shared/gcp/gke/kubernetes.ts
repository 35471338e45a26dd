/** One GET of a cluster's Kubernetes API. The token goes only to the route's own host: no proxy, and no redirect. */
import { once } from "node:events";
import { type IncomingMessage, request as plainRequest } from "node:http";
import { Agent, request } from "node:https";
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { createGunzip } from "node:zlib";
import type { KubernetesFault, KubernetesReply, KubernetesRoute } from "../../reconcile/kubernetes/port.ts";
import type { Json } from "../../spec/json.ts";
import type { Clients } from "../clients/create.ts";
import { withDeadline } from "../clients/errors.ts";

/** An address outside a cluster's authorized networks never answers, and the next route should not wait long for that. */
const CONNECT_TIMEOUT = 5000;
/** A server that takes the connection and then hangs must leave time for the next route. */
const SILENCE_TIMEOUT = 20_000;
const THROTTLED_TRIES = 3;

/** The pages of one list share a connection. It is dropped soon, since a function's idle sockets die in silence. */
const agent = new Agent({ keepAlive: true, timeout: CONNECT_TIMEOUT });

/** A parser's message would quote the body, which may hold environment values. */
function jsonIn(body: string): Json {
  try {
    return JSON.parse(body);
  } catch {
    return null;
  }
}

async function send(
  url: string,
  ca: string | undefined,
  token: string,
  until: number,
): Promise<KubernetesReply & { wait: number }> {
  const headers = { authorization: `Bearer ${token}`, accept: "application/json", "accept-encoding": "gzip" };
  const options = { headers, signal: AbortSignal.timeout(Math.max(1, until - Date.now())) };
  const sent = url.startsWith("https:")
    ? request(url, { ...options, ca, agent, rejectUnauthorized: true })
    : plainRequest(url, { ...options, agent: false });
  // This takes the place of the agent's timeout once the socket is connected.
  sent.setTimeout(SILENCE_TIMEOUT);
  sent.on("timeout", () => sent.destroy(Object.assign(new Error("No answer"), { code: "ETIMEDOUT" })));
  // A connection that breaks after the headers also fails the read of the body, and is reported there.
  sent.on("error", () => {}).end();
  const [response] = (await once(sent, "response")) as [IncomingMessage];
  const isPacked = response.headers["content-encoding"] === "gzip";
  const body = await text(isPacked ? pipeline(response, createGunzip(), () => {}) : response);
  return {
    status: response.statusCode ?? 0,
    body: jsonIn(body),
    wait: 1000 * (Number(response.headers["retry-after"]) || 1),
  };
}

function faultOf(error: unknown, until: number): KubernetesFault {
  const code = error instanceof Error && "code" in error ? String(error.code) : "";
  if (/CERT|SIGNATURE|ISSUER/.test(code)) return "certificate";
  return code === "ETIMEDOUT" || code === "ABORT_ERR" || Date.now() >= until ? "timeout" : "connection";
}

/** The call ends by `until`, on the real clock, and never throws. A 429 is tried again after its `Retry-After`. */
export async function getWithToken(
  { url, ca }: Pick<KubernetesRoute, "url" | "ca">,
  path: string,
  token: string,
  until: number,
): Promise<KubernetesReply> {
  try {
    for (let tries = 1; ; tries++) {
      const { wait, ...reply } = await send(url + path, ca, token, until);
      if (!("status" in reply) || reply.status !== 429 || tries === THROTTLED_TRIES || Date.now() + wait >= until)
        return reply;
      await sleep(wait);
    }
  } catch (error) {
    return { fault: faultOf(error, until) };
  }
}

/** When an emulator is in use, no route's host is ever called: the simulator answers for the cluster. */
export async function getKubernetes(
  clients: Clients,
  route: KubernetesRoute,
  path: string,
  until: number,
): Promise<KubernetesReply> {
  let emulator: string | undefined;
  try {
    emulator = clients.addressOf("kubernetes");
  } catch {
    return { fault: "connection" };
  }
  const fetching = clients.auth().then((auth) => auth.getAccessToken());
  const { token } = await withDeadline(fetching, until - Date.now()).catch(() => ({ token: undefined }));
  if (!token) return { fault: Date.now() >= until ? "timeout" : "credentials" };
  return getWithToken(
    emulator ? { url: `http://${emulator}/_kubernetes/${route.cluster}` } : route,
    path,
    token,
    until,
  );
}
