import { execFile } from "node:child_process";
import { realpathSync, statSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { promisify } from "node:util";
import type { InputCommit } from "../../shared/api/specs/commit-order.ts";
import { digest } from "../../shared/api/core/values.ts";
import type { AppliedCommit } from "../../shared/store/schemas/history.ts";
import { MANIFEST } from "./files.ts";

const STATUS = "--no-optional-locks --literal-pathspecs status --porcelain=v2 --branch -z --no-renames -uall --ignored";

/** A changed file, or a manifest that git does not track (`?`) or ignores (`!`). */
const isUncommitted = (line: string): boolean => /^[1u] /.test(line) || (/^[?!] /.test(line) && MANIFEST.test(line));

/** What git prints, or nothing if it fails. */
const git = (cwd: string, ...args: string[]): Promise<string | undefined> =>
  promisify(execFile)("git", args, { cwd, timeout: 10_000 }).then(
    ({ stdout }) => stdout,
    () => undefined,
  );

/** Ancestry decides where the clone has the history. In a shallow one, or one that lacks the other commit, time does. */
async function comesBefore(
  cwd: string,
  own: AppliedCommit,
  other: AppliedCommit,
  isShallow: boolean,
): Promise<boolean> {
  const succeeds = async (...args: string[]): Promise<boolean> => (await git(cwd, ...args)) !== undefined;
  const [isAncestor, isDescendant, isKnown] = await Promise.all([
    succeeds("merge-base", "--is-ancestor", own.id, other.id),
    succeeds("merge-base", "--is-ancestor", other.id, own.id),
    succeeds("cat-file", "-e", other.id),
  ]);
  return isAncestor || (!isDescendant && (isShallow || !isKnown) && own.time < other.time);
}

/** The commit that the paths of `-f` come from. There is none without git, or unless one repository holds them all. */
export async function commitOf(
  cwd: string,
  files: string[] = [],
): Promise<(InputCommit & { dirty: boolean }) | undefined> {
  const paths = files.filter((file) => file !== "-").map((file) => realpathSync(resolve(cwd, file)));
  const [first] = paths;
  if (!first) return undefined;
  const folder = statSync(first).isDirectory() ? first : dirname(first);
  const status = (await git(folder, ...STATUS.split(" "), "--", ...paths))?.split("\0") ?? [];
  const id = status.map((line) => /^# branch\.oid (\w+)$/.exec(line)?.[1]).find(Boolean);
  if (!id) return undefined;
  const [seconds, facts = "", remote = ""] = await Promise.all([
    git(folder, "show", "--no-patch", "--no-show-signature", "--format=%ct", id),
    git(folder, "rev-parse", "--is-shallow-repository", "--show-toplevel"),
    git(folder, "config", "remote.origin.url"),
  ]);
  const [shallow, top = ""] = facts.split("\n");
  const own = { id, time: Number(seconds ?? 0) * 1000 };
  // A job's token may be part of the URL, and differs from run to run.
  const repository = remote.trim().replace(/\/\/[^/]*@/, "//") || top;
  return {
    ...own,
    dirty: files.includes("-") || status.some(isUncommitted),
    source: digest([repository, paths.map((path) => relative(top, path)).sort()]),
    comesBefore: (other) => comesBefore(folder, own, other, shallow === "true"),
  };
}
