/** Runs the examples of a page of the manual, whose `console` blocks are transcripts. */
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { serveRest } from "../../infra/local/simulator/rest.ts";
import { close, shell } from "../cli/shell.ts";
import { simulatedGke } from "../support/simulated-gke.ts";
import type { World } from "../support/world.ts";

export const readPage = (name: string) => readFileSync(new URL(`../../docs/${name}`, import.meta.url), "utf8");

/** By their second-level headings. */
export const sectionsOf = (page: string) =>
  new Map(
    page
      .split(/^## /m)
      .slice(1)
      .map((text) => [text.slice(0, text.indexOf("\n")), text]),
  );

export const blocks = (text: string, language: string) =>
  [...text.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(([, body = ""]) => body);

/** The lines of the `sh` blocks of a page, but for those under the headings that `without` matches. */
export const commandsIn = (page: string, without: RegExp) =>
  readPage(page)
    .split(/^#{2,} /m)
    .filter((section) => !without.test(section.slice(0, section.indexOf("\n"))))
    .flatMap((section) => blocks(section, "sh").flatMap((block) => block.trim().split("\n")));

/** A command line's words, as a shell splits them. */
export const wordsOf = (line: string) =>
  (line.match(/(?:"[^"]*"|'[^']*'|[^\s"'])+/g) ?? []).map((word) => word.replace(/(["'])(.*?)\1/g, "$2"));

type Terminal = ReturnType<typeof shell>;

/** What each comment in a transcript stands for. */
export type Meanwhile = Record<string, (world: World, section: string, terminal: Terminal) => unknown>;

export function terminalOn(world: World) {
  const terminal = shell({
    clock: world.ports.clock,
    sleep: (time) => world.advance(Math.max(time, 5000)),
    connect: async () => ({ store: world.store, queue: world.ports.queue, close }),
    connectGke: async () => ({ gke: simulatedGke(world.sim, "rest"), close }),
  });
  mkdirSync(join(terminal.cwd, ".gker"));
  return terminal;
}

/** Replaces text in one of the reader's files. */
export function edit({ cwd, save }: Terminal, file: string, old: string | RegExp, text: string) {
  const before = readFileSync(join(cwd, file), "utf8");
  expect(before).toMatch(old);
  save(file, before.replace(old, text));
}

/** The page's simulator is on port 8080, and the test's on a free one. */
async function curl(world: World, [url = "", , body]: string[]) {
  const server = await serveRest(world.sim);
  const reply = await fetch(url.replace(":8080", `:${server.port}`), { method: "POST", body });
  const text = await reply.text();
  await server.close();
  expect(reply.status, text).toBe(200);
}

/** Saves a section's files and types its commands. Each must exit as the page says, and print the lines that it shows. */
export async function follow(section: string, world: World, terminal: Terminal, meanwhile: Meanwhile) {
  const { gker, save } = terminal;
  for (const text of blocks(section, "yaml"))
    if (text.startsWith("# ")) save(text.slice("# ".length, text.indexOf("\n")), text);
  let printed = "";
  for (const line of blocks(section, "console").join("").trimEnd().split("\n")) {
    const [, command, exitCode = 0] = /^\$ gker (.*?)(?: +# exits (\d+))?$/.exec(line) ?? [];
    if (command) {
      const { code, out, err } = await gker(wordsOf(command));
      printed = out + err;
      expect(code, `${line}\n${printed}`).toBe(Number(exitCode));
    } else if (line.startsWith("$ curl ")) await curl(world, wordsOf(line).slice(2));
    else if (line.startsWith("# ")) {
      expect(Object.keys(meanwhile)).toContain(line.slice(2));
      await meanwhile[line.slice(2)]?.(world, section, terminal);
    } else expect(printed).toContain(line);
  }
}
