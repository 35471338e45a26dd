/** An old job that is run again, or a merge that applies late, must not put back what a newer commit has changed. */
import { HOUR } from "../../plan/core/timing.ts";
import { LAST_APPLIED } from "../../store/kinds.ts";
import type { RecordExpectation, Store } from "../../store/port.ts";
import { read, replace, type Stored, unchanged } from "../../store/records.ts";
import type { AppliedCommit, LastApplied } from "../../store/schemas/history.ts";
import { CONFLICT, retryOnConflict } from "../../store/update.ts";
import type { ApiPorts } from "../core/ports.ts";
import { ok, refuse, type Result } from "../core/result.ts";

/** The commit that an input comes from. */
export interface InputCommit extends AppliedCommit {
  /** Stands for the repository and the paths. It tells one job from another where there is no owner. */
  source: string;
  comesBefore(other: AppliedCommit): Promise<boolean>;
}

export interface OrderOptions {
  owner?: string;
  commit?: InputCommit;
  /** Applies an input whose commit comes before the last one that was applied. */
  allowOlder?: boolean;
}

export type OrderWarning =
  | { kind: "olderCommit"; given: AppliedCommit; last: AppliedCommit }
  /** The owner's last apply had a commit, and this input has none to compare with it. */
  | { kind: "noCommit"; last: AppliedCommit };

async function readLast(
  store: Store,
  { owner, commit }: OrderOptions,
): Promise<Stored<LastApplied | undefined> | undefined> {
  const name = owner === undefined ? commit && `sources/${commit.source}` : `owners/${owner}`;
  return name ? read(store, LAST_APPLIED, name) : undefined;
}

async function compare(
  { commit, allowOlder }: OrderOptions,
  last: AppliedCommit | undefined,
): Promise<Result<OrderWarning[]>> {
  if (!last || !commit) return ok(last ? [{ kind: "noCommit", last }] : []);
  if (commit.id === last.id || !(await commit.comesBefore(last))) return ok([]);
  const older = { kind: "olderCommit", given: { id: commit.id, time: commit.time }, last } as const;
  return allowOlder ? ok([older]) : refuse(older);
}

export const checkOrder = async (store: Store, options: OrderOptions): Promise<Result<OrderWarning[]>> =>
  compare(options, (await readLast(store, options))?.value);

export interface Claim {
  /** Each of the apply's writes must expect this, so that an apply of another commit stops it. */
  expect: RecordExpectation[];
  /** An apply of another commit began so lately that it may have written since this one read the specs. */
  isContested: boolean;
}

/** Longer than any apply takes. */
const CONTESTED_FOR = HOUR;

/** Records the input's commit as the last one, unless it is refused. */
export function claimOrder({ store, clock }: ApiPorts, options: OrderOptions): Promise<Result<Claim>> {
  const { commit } = options;
  return retryOnConflict("the last applied commit", async () => {
    const last = commit && (await readLast(store, options));
    if (!last) return ok({ expect: [], isContested: false });
    const allowed = await compare(options, last.value);
    if (!allowed.ok) return allowed;
    if (last.value?.id === commit.id) return ok({ expect: [unchanged(last)], isContested: false });
    const at = clock.now();
    const claimed = await replace(store, LAST_APPLIED, last, { id: commit.id, time: commit.time, at });
    const isContested = last.value !== undefined && at - last.value.at < CONTESTED_FOR;
    return claimed ? ok({ expect: [unchanged(claimed)], isContested }) : CONFLICT;
  });
}

/** Whether another apply has claimed another commit since. */
export async function isOvertaken(store: Store, claimed: RecordExpectation[]): Promise<boolean> {
  const [claim] = claimed;
  return claim !== undefined && (await store.get(claim))?.version !== claim.version;
}
