/** The page's calls to the `gker` that served it. */
import { useEffect, useState } from "preact/hooks";
import type { Reply } from "../../protocol/actions.ts";
import type { Frame, Framed } from "../../protocol/fleet.ts";

const POLL = 2000;
const READ_TIMEOUT = 10_000;

const authorization = `Bearer ${new URLSearchParams(location.search).get("token")}`;

/** Times are the server's, whose clock may be another than the browser's. */
let clockOffset = 0;
export const now = (): number => Date.now() + clockOffset;

const polls = new Set<() => void>();

export type Posted<T> = { ok: true; value: T } | ({ ok: false } & Reply);

export async function post<T>(path: "preview" | "confirm", body: object): Promise<Posted<T>> {
  try {
    const response = await fetch(`/api/${path}`, {
      method: "POST",
      headers: { authorization, "content-type": "application/json" },
      body: JSON.stringify(body),
    });
    const value = await response.json();
    return response.ok ? { ok: true, value } : { ...value, ok: false };
  } catch {
    const doubt = path === "confirm" ? " It may or may not have been done: look before you try again." : "";
    return { ok: false, message: `gker did not answer.${doubt}` };
  } finally {
    if (path === "confirm") for (const poll of polls) poll();
  }
}

export interface Live {
  /** The frame outlasts a change of page. */
  frame?: Frame;
  /** The address that `page` came from. */
  path?: string;
  page?: object;
  gaps?: string[];
  lost?: { message: string; since?: number };
}

const LOST = "The connection to gker is lost. If it was stopped, run `gker ui` again and open its new address.";

/** Asks for a page's data again and again. What was last known stays when the connection is lost. */
export function useLive(path: string): Live {
  const [live, setLive] = useState<Live>({});
  useEffect(() => {
    let etag = "";
    let heardAt: number | undefined;
    let timer: number | undefined;
    let current = new AbortController();

    async function ask(signal: AbortSignal): Promise<(old: Live) => Live> {
      const response = await fetch(path, { headers: { authorization, "if-none-match": etag }, signal });
      clockOffset = Number(response.headers.get("x-now") ?? now()) - Date.now();
      if (response.status !== 200 && response.status !== 304) {
        const { message }: Reply = await response.json();
        return (old) => ({ ...old, lost: { message, since: heardAt } });
      }
      heardAt = now();
      if (response.status === 304) return (old) => (old.lost ? { ...old, lost: undefined } : old);
      const { frame, page, gaps }: Framed<object> = await response.json();
      if (!signal.aborted) etag = response.headers.get("etag") ?? "";
      return () => ({ frame, page, gaps, path });
    }

    function stop(): void {
      clearTimeout(timer);
      current.abort();
    }

    function poll(): void {
      stop();
      const { signal } = (current = new AbortController());
      void ask(AbortSignal.any([signal, AbortSignal.timeout(READ_TIMEOUT)]))
        .catch(() => (old: Live) => ({ ...old, lost: { message: LOST, since: heardAt } }))
        .then((update) => {
          if (signal.aborted) return;
          setLive(update);
          timer = window.setTimeout(poll, POLL);
        });
    }

    polls.add(poll);
    addEventListener("focus", poll);
    poll();
    return () => {
      stop();
      polls.delete(poll);
      removeEventListener("focus", poll);
    };
  }, [path]);
  return live;
}
