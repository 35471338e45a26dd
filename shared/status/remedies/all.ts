/** What to do about each reason. The console shows it, `npm run reference` prints it, and the functions never load it. */
import type { Reason } from "../reasons.ts";
import { AT_REST, UNDER_WAY } from "./calm.ts";
import { HELD } from "./held.ts";
import type { Remedy } from "./remedy.ts";
import { STALLED_BY_GKE, STALLED_BY_SPEC } from "./stalled.ts";

const REMEDIES: Record<Reason, Remedy> = { ...STALLED_BY_SPEC, ...STALLED_BY_GKE, ...HELD, ...UNDER_WAY, ...AT_REST };

/** The words for a command's `NAME` and `ID`. One that is not given stays as it is. */
export interface Subject {
  name?: string;
  /** What follows `--cluster`, where `name` may be a pool's. */
  cluster?: string;
  rollout?: string;
}

/** A reason's remedy as sentences without links, with its commands ready to be typed. */
export function remedyFor(reason: Reason, { name = "NAME", cluster = name, rollout = "ID" }: Subject = {}): string {
  const words: Record<string, string> = { "--cluster NAME": `--cluster ${cluster}`, NAME: name, ID: rollout };
  const text = REMEDIES[reason].remedy.replace(/\[(.+?)\]\(.+?\)/g, "$1");
  return `${text.replace(/--cluster NAME|\bNAME\b|\bID\b/g, (word) => words[word] ?? word)}.`;
}
