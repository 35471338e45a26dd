import { readFileSync } from "node:fs";

/** The shell commands under one second-level heading of a page in docs/. */
export function commandsIn(page: string, heading: string) {
  const text = readFileSync(new URL(`../../docs/${page}`, import.meta.url), "utf8");
  const section = text.split(/^## /m).find((part) => part.startsWith(heading)) ?? "";
  return [...section.matchAll(/```sh\n([^]*?)```/g)].flatMap(([, block = ""]) => block.trim().split("\n"));
}
