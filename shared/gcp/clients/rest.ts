import { getAt, type Json, textOf } from "../../spec/json.ts";
import type { Clients } from "./create.ts";
import { CODE, codedError, codeOf, messageOf, withDeadline } from "./errors.ts";

const HTTP_CODES: Record<number, number> = {
  400: CODE.INVALID_ARGUMENT,
  401: CODE.UNAUTHENTICATED,
  403: CODE.PERMISSION_DENIED,
  404: CODE.NOT_FOUND,
  429: CODE.RESOURCE_EXHAUSTED,
};

const TITLES = { compute: "Compute", logging: "Logging", monitoring: "Monitoring", recommender: "Recommender" };

/** Compute refuses a call over its rate limit with 403. In Prometheus's format, `error` is the message itself. */
function refusal(title: string, status: number, body: Json): Error {
  const limited = /ratelimit/i.test(JSON.stringify(getAt(body, "error.errors") ?? ""));
  return codedError(
    limited ? CODE.RESOURCE_EXHAUSTED : (HTTP_CODES[status] ?? CODE.UNAVAILABLE),
    textOf(getAt(body, "error.message") ?? getAt(body, "error")) || `${title} answered with HTTP ${status}`,
  );
}

function unreachable(error: unknown): never {
  const code = [CODE.UNAUTHENTICATED, CODE.DEADLINE_EXCEEDED].find((known) => known === codeOf(error));
  throw codedError(code ?? CODE.UNAVAILABLE, messageOf(error));
}

/**
 * One GET, or one POST of `body`, to an API of which we need too little for a client. Errors carry gRPC's codes.
 * The body goes as JSON, or as a form if it is a `URLSearchParams`.
 */
export async function requestJson(
  clients: Clients,
  service: keyof typeof TITLES,
  path: string,
  timeout: number,
  body?: object,
): Promise<Json> {
  const emulator = clients.addressOf(service);
  const origin = emulator ? `http://${emulator}` : `https://${service}.googleapis.com`;
  const auth = await clients.auth();
  const reply = auth.request<Json>({
    url: `${origin}${path}`,
    ...(body && { method: "POST", data: body }),
    timeout: 2 * timeout,
    retry: false,
    // These calls are rare, and a connection that was kept between them could have died in silence.
    headers: { connection: "close" },
    validateStatus: () => true,
    ...(emulator && { noProxy: [new URL(origin)] }),
  });
  // The request's own timeout only frees its socket: it does not count the time spent fetching a token.
  const { status, data } = await withDeadline(reply, timeout).catch(unreachable);
  if (status !== 200) throw refusal(TITLES[service], status, data);
  return data;
}
