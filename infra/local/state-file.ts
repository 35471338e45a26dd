/**
 * The lmdb file of a local stack. lmdb maps it into memory and trusts what it finds, so a damaged file or a full disk
 * would end the process with a bus error.
 */
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { constants, uptime } from "node:os";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { ABORT, open, type RootDatabase } from "lmdb";
import { withLock } from "./lock.ts";

export type StateFile = RootDatabase<string, string>;

/** The size of lmdb's table of readers. */
const READERS_BYTES = 8272;
/** lmdb reports a write that only partly fitted as EIO. */
const FULL: unknown[] = (["ENOSPC", "EDQUOT", "EFBIG", "EIO"] as const).flatMap((name) => [
  name,
  constants.errno[name],
]);

export const statePath = (stateDir: string): string => join(stateDir, "state.mdb");
const stampPath = (stateDir: string): string => join(stateDir, "state.stamp");

/**
 * lmdb's own locks leave two races. Opening undoes a commit that another process makes at that moment, and the last
 * process to close destroys the mutexes under one that is opening. So opening, committing and closing take turns.
 */
export const inTurn = <T>(stateDir: string, action: () => T): T => withLock(join(stateDir, "turn.lock"), action);

export const damaged = (stateDir: string): Error =>
  new Error(
    `${statePath(stateDir)} is truncated or corrupt, and was left as it is. Restore it from a copy, or remove it and apply your manifests again.`,
  );

/** lmdb's codes are errno values when positive, and its own complaints about the file when negative. */
export function explain(stateDir: string, error: unknown): unknown {
  const code: unknown = error instanceof Error && "code" in error ? error.code : undefined;
  if (typeof code === "number" && code < 0) return damaged(stateDir);
  // A corrupt list of free pages can pass the check, and then makes lmdb ask for an absurd amount of memory.
  if (code === constants.errno.ENOMEM) return new Error(`Memory has run out, or ${damaged(stateDir).message}`);
  if (!FULL.includes(code)) return error;
  return new Error(
    `Cannot write to ${stateDir}: the disk is full or failing, or a limit on file size is reached. What was stored before is kept.`,
  );
}

function openFile(stateDir: string): StateFile {
  const path = statePath(stateDir);
  const isNew = !existsSync(path);
  try {
    // lmdb would make this file sparse, and the first use of a page that a full disk cannot back is a bus error.
    const missing = READERS_BYTES - (statSync(`${path}-lock`, { throwIfNoEntry: false })?.size ?? 0);
    if (missing > 0) writeFileSync(`${path}-lock`, Buffer.alloc(missing), { flag: "a" });
    // A commit is handed to the operating system, which outlives a kill. Waiting for the disk would only add latency.
    return open<string, string>({ path, encoding: "string", noSync: true, overlappingSync: false });
  } catch (error) {
    if (isNew) rmSync(path, { force: true });
    throw error;
  }
}

function stampOf(stateDir: string): string {
  const { size, ctimeNs } = statSync(statePath(stateDir), { bigint: true });
  return `${size} ${ctimeNs}`.padEnd(48);
}

/** Records, in turn, that the file is as lmdb left it. The next process to open it then need not check it. */
export function stamp(stateDir: string): void {
  try {
    writeFileSync(stampPath(stateDir), stampOf(stateDir), { flag: existsSync(stampPath(stateDir)) ? "r+" : "w" });
  } catch {
    // Without a stamp the file is checked.
  }
}

/** A stamp from before the machine started proves nothing, since a power cut may have lost pages of the file. */
function needsCheck(stateDir: string): boolean {
  const stats = statSync(statePath(stateDir), { throwIfNoEntry: false });
  if (!stats) return false;
  // lmdb would take an empty file for a new one.
  if (stats.size === 0) throw damaged(stateDir);
  if (!existsSync(stampPath(stateDir)) || stats.ctimeMs < Date.now() - uptime() * 1000) return true;
  return readFileSync(stampPath(stateDir), "utf8") !== stampOf(stateDir);
}

/** Reads every entry, and the list of free pages by a write that is undone. */
function readsThrough(stateDir: string, file: StateFile): boolean {
  try {
    let unread = (file.getStats() as { entryCount: number }).entryCount;
    for (const { value } of file.getRange()) {
      if (value !== "") JSON.parse(value);
      unread--;
    }
    inTurn(stateDir, () => file.transactionSync(() => (file.putSync("check", ""), ABORT)));
    return unread === 0;
  } catch {
    return false;
  }
}

const DAMAGED_EXIT = 3;
/** The checking program lies beside this file both in a checkout and in the package. */
const CHECK = fileURLToPath(new URL(`check-state-file${extname(import.meta.url)}`, import.meta.url));

/** Runs in the child process. An error in opening, such as a lack of permission, is left for the parent to meet. */
export async function check(stateDir: string): Promise<void> {
  const file = inTurn(stateDir, () => openFile(stateDir));
  if (!readsThrough(stateDir, file)) process.exitCode = DAMAGED_EXIT;
  await inTurn(stateDir, () => file.close());
}

/** A file that something other than lmdb has touched is first read through by a child process, which may crash. */
export function openStateFile(stateDir: string): StateFile {
  try {
    if (inTurn(stateDir, () => needsCheck(stateDir))) {
      const { status, signal } = spawnSync(process.execPath, [CHECK, stateDir], {
        stdio: "ignore",
      });
      if (status === DAMAGED_EXIT || ["SIGBUS", "SIGSEGV", "SIGABRT", "SIGFPE"].includes(signal ?? ""))
        throw damaged(stateDir);
    }
    return inTurn(stateDir, () => openFile(stateDir));
  } catch (error) {
    throw explain(stateDir, error);
  }
}
