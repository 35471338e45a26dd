/** Any page in the user's browser, and any user of the machine, can send requests to 127.0.0.1. */
import { hash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";

export interface Rejection {
  status: 401 | 403;
  message: string;
}

const isSame = (a: string, b: string): boolean =>
  timingSafeEqual(hash("sha256", a, "buffer"), hash("sha256", b, "buffer"));

/** `Host` tells a name that was rebound to this machine, and `Origin` another site's script or form. */
export function rejectionOf({ headers, socket }: IncomingMessage, url: URL, token: string): Rejection | undefined {
  const hosts = ["127.0.0.1", "localhost"].map((name) => new URL(`http://${name}:${socket.localPort}`).host);
  if (!hosts.includes(headers.host ?? "")) return { status: 403, message: "The console answers only on 127.0.0.1." };
  if (headers.origin !== undefined && headers.origin !== `http://${headers.host}`)
    return { status: 403, message: "The console answers only its own page." };
  const given = headers.authorization?.replace(/^Bearer /, "") ?? url.searchParams.get("token") ?? "";
  return isSame(given, token)
    ? undefined
    : { status: 401, message: "Open the address that gker printed, with its token. Each start has a new one." };
}

/** The page loads nothing from elsewhere, runs no inline script, and cannot be framed. */
export const SAFE_HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "cross-origin-resource-policy": "same-origin",
  "cache-control": "no-store",
};
