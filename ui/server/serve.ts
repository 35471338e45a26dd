/** The console's HTTP server. */
import { hash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { messageOf } from "../../shared/api/core/errors.ts";
import { createMirror } from "../../shared/api/mirror/mirror.ts";
import { ACTION, type Actions, CONFIRMATION, createActions } from "./actions.ts";
import { rejectionOf, SAFE_HEADERS } from "./guard.ts";
import type { ConsoleOptions } from "./sources/options.ts";
import { readPackageFile } from "./sources/package-files.ts";
import { createPages, PAGES } from "./pages.ts";

export interface RunningConsole {
  /** With the token. */
  url: string;
  close: () => Promise<void>;
}

interface Response {
  status: number;
  /** An object is sent as JSON. */
  body: object | string;
  type?: string;
}

const BODY_BYTES = 16 * 1024;

const FILES = new Map([
  ["/", { path: "ui/page/index.html", type: "text/html" }],
  ["/style.css", { path: "ui/page/style.css", type: "text/css" }],
  ["/app.js", { path: "dist/page/app.js", type: "text/javascript" }],
]);

const refusal = (status: number, message: string): Response => ({ status, body: { message } });

async function withBody<T>(
  request: IncomingMessage,
  schema: z.ZodType<T>,
  handle: (body: T) => Promise<Response>,
): Promise<Response> {
  if (!(Number(request.headers["content-length"]) <= BODY_BYTES))
    return refusal(413, `The body needs a stated length of at most ${BODY_BYTES} bytes.`);
  const body = schema.safeParse(await json(request).catch(() => undefined));
  return body.success ? handle(body.data) : refusal(400, z.prettifyError(body.error));
}

async function post(request: IncomingMessage, path: string, actions: Actions): Promise<Response> {
  if (path === "/api/preview") return withBody(request, ACTION, (action) => actions.preview(action));
  if (path === "/api/confirm") return withBody(request, CONFIRMATION, (confirmation) => actions.confirm(confirmation));
  return refusal(404, "There is no such action.");
}

/** A page asks every two seconds, and mostly learns that it has the latest already. */
function send(request: IncomingMessage, response: ServerResponse, { status, body, type }: Response, now: number): void {
  const text = typeof body === "string" ? body : JSON.stringify(body);
  const etag = `"${hash("sha256", text, "base64url")}"`;
  const isKnown = status === 200 && request.method === "GET" && request.headers["if-none-match"] === etag;
  const contentType = `${type ?? "application/json"}; charset=utf-8`;
  response.writeHead(isKnown ? 304 : status, { ...SAFE_HEADERS, "content-type": contentType, etag, "x-now": now });
  response.end(isKnown ? undefined : text);
}

export async function serveConsole(options: ConsoleOptions): Promise<RunningConsole> {
  const token = randomBytes(24).toString("base64url");
  const mirror = createMirror(options);
  const [readPage, actions] = [createPages(options, mirror), createActions(options, mirror)];

  async function get({ pathname, searchParams }: URL): Promise<Response> {
    const file = FILES.get(pathname);
    if (file) {
      const text = readPackageFile(file.path);
      return { status: 200, type: file.type, body: pathname === "/" ? text.replaceAll("TOKEN", token) : text };
    }
    const page = PAGES.find((name) => pathname === `/api/${name}`);
    if (!page) return refusal(404, "There is no such page.");
    return { status: 200, body: await readPage(page, searchParams.get("name") ?? "") };
  }

  async function answer(request: IncomingMessage): Promise<Response> {
    const url = new URL(`http://127.0.0.1/${request.url?.replace(/^\//, "")}`);
    const rejection = rejectionOf(request, url, token);
    if (rejection && url.pathname === "/") return { ...rejection, body: rejection.message, type: "text/plain" };
    if (rejection) return refusal(rejection.status, rejection.message);
    if (request.method === "GET") return get(url);
    if (request.method !== "POST") return refusal(405, "Only GET and POST are served.");
    return options.readOnly ? refusal(403, "This console is read-only.") : post(request, url.pathname, actions);
  }

  const server = createServer((request, response) => {
    void answer(request)
      .catch((error: unknown) => refusal(500, [options.advise(error), messageOf(error)].filter(Boolean).join(" ")))
      .then((answered) => send(request, response, answered, options.clock.now()));
  });
  await once(server.listen(options.port, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${token}`,
    async close() {
      server.close().closeAllConnections();
      await mirror.close();
    },
  };
}
