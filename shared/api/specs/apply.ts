import type { Controls } from "../../plan/core/controls.ts";
import { labelsOf, moveOf, unconfirmedBy } from "../../rollout/start/placement.ts";
import type { NamedDocument } from "../../spec/document.ts";
import { groupByCluster } from "../../spec/names.ts";
import { inParallel } from "../../spec/parallel.ts";
import { checkDocument } from "../../spec/validate.ts";
import { type RecordExpectation, sameVersions } from "../../store/port.ts";
import type { Revision } from "../../store/schemas/history.ts";
import { readSpecs } from "../../store/specs.ts";
import { CONFLICT, retryOnConflict } from "../../store/update.ts";
import { type ApplyOptions, type ApplyWarning, type ClusterApply, prepareCluster } from "./cluster-apply.ts";
import { checkOrder, claimOrder, isOvertaken } from "./commit-order.ts";
import { editsOf } from "../documents/changes.ts";
import { applyFleetObject } from "./fleet-objects.ts";
import { checkSelectors, type Governance, readGovernance, specsAfter } from "./governance.ts";
import { byCluster, resourcesOf } from "../core/names.ts";
import { deciding } from "../history/decisions.ts";
import { applyDecision } from "./apply-decision.ts";
import type { ApiPorts } from "../core/ports.ts";
import type { PreviewInput } from "../preview/preview.ts";
import { writeSpecs } from "./write.ts";
import { type Outcome, type Report, writeEach } from "../core/report.ts";
import { allOk, ok, refuse, type Result } from "../core/result.ts";
import { newRevision, type Origin, revisionHistory } from "./revisions.ts";
import { type PlannedRollouts, planRollouts } from "../rollouts/planned.ts";
import { createStarter, type HoldWrites, type Starter } from "../rollouts/starter.ts";
import type { ClusterChange, Terms } from "../rollouts/taker.ts";
import { readAllSpecs } from "../status/select.ts";

export interface PreparedApply extends Omit<PlannedRollouts, "warnings"> {
  options: ApplyOptions;
  clusters: ClusterApply[];
  warnings: ApplyWarning[];
  governance: Governance;
  /** A person has agreed to what this prunes. */
  confirmed?: boolean;
  /** The apply is bound to a plan, which any change of the stored specs makes void. */
  planned?: boolean;
}

/** Pruning with no owner would take every spec that has none. */
export const checkApplyOptions = (options: ApplyOptions): Result<ApplyOptions> =>
  options.prune && !options.owner ? refuse({ kind: "pruneWithoutOwner" }) : ok(options);

export const checkDeletions = (deletions: string[], { maxDeletions: limit }: ApplyOptions): Result<string[]> =>
  limit !== undefined && deletions.length > limit
    ? refuse({ kind: "tooManyDeletions", limit, deletions })
    : ok(deletions);

function withOwner({ resource, document }: NamedDocument, owner: string | undefined): Result<NamedDocument> {
  if (owner === undefined) return ok({ resource, document });
  const checked = checkDocument(resource, { ...document, owner });
  if (!checked.ok) return refuse({ kind: "invalidOwner", faults: checked.faults });
  return ok({ resource, document: checked.document });
}

/** The clusters that the apply moves out of their strategy, each with the strategies concerned. */
function movesOf({ before, after }: Governance, clusters: ClusterApply[]): Map<string, string[]> {
  const moves = clusters
    .filter(({ stored }) => stored.length > 0 && before.length > 0)
    .map((apply): [string, string[]] => [
      apply.cluster,
      moveOf(
        { strategies: before, labels: labelsOf(apply.cluster, apply.stored) },
        { strategies: after, labels: labelsOf(apply.cluster, specsAfter(apply)) },
      ),
    ]);
  return new Map(moves.filter(([, strategies]) => strategies.length > 0));
}

function termsOf(
  { governance, clusters, options }: Pick<PreparedApply, "governance" | "clusters" | "options">,
  time: number,
): Terms {
  const { before, after } = governance;
  const unconfirmed = unconfirmedBy(before, after, movesOf(governance, clusters));
  return { before, after, unconfirmed, atOnce: options.now ?? false, time };
}

const changeOf = (apply: ClusterApply): Omit<ClusterChange, "controls"> => ({
  cluster: apply.cluster,
  stored: apply.stored,
  after: specsAfter(apply),
  stated: [...resourcesOf(apply.given), ...apply.lacking],
});

/** What `apply` would store, given valid documents. It writes nothing. A conflict in one cluster refuses them all. */
export async function prepareApply(
  { store, clock }: ApiPorts,
  documents: NamedDocument[],
  options: ApplyOptions = {},
): Promise<Result<PreparedApply>> {
  const checked = checkApplyOptions(options);
  if (!checked.ok) return checked;
  const input = allOk(documents.map((document) => withOwner(document, options.owner)));
  if (!input.ok) return input;
  const order = await checkOrder(store, options);
  if (!order.ok) return order;
  const given = groupByCluster(input.value);
  const owned = options.prune ? (await readAllSpecs(store)).filter(({ data }) => data.owner === options.owner) : [];
  const clusters = await inParallel(new Set([...given.keys(), ...groupByCluster(owned).keys()]), async (cluster) =>
    prepareCluster(cluster, given.get(cluster) ?? [], await readSpecs(store, cluster), options),
  );
  const conflicts = clusters.flatMap((each) => each.conflicts);
  if (conflicts.length > 0) return refuse({ kind: "conflicts", conflicts });
  const allowed = checkDeletions(
    clusters.flatMap((each) => each.deletions),
    options,
  );
  if (!allowed.ok) return allowed;
  const governance = await readGovernance(store, options);
  if (!governance.ok) return governance;
  const apart = await checkSelectors(store, governance.value, clusters);
  if (!apart.ok) return apart;
  const terms = termsOf({ governance: governance.value, clusters, options }, clock.now());
  const planned = await planRollouts(store, terms, clusters.map(changeOf));
  if (!planned.ok) return planned;
  const warnings = [...order.value, ...clusters.flatMap((each) => each.warnings), ...planned.value.warnings];
  return ok({ ...planned.value, options, clusters, warnings, governance: governance.value });
}

/** The documents for a plan of this apply: the given ones, and the pruned ones marked absent. */
export const appliedDocuments = ({
  clusters,
  holds,
  absorbed,
}: PreparedApply): Pick<PreviewInput, "documents" | "pruned" | "holds" | "absorbed"> => ({
  holds,
  absorbed,
  documents: clusters.flatMap(({ given, pruned }) => [...given, ...pruned]),
  pruned: clusters.flatMap(prunedBy),
});

export const prunedBy = ({ outcomes }: ClusterApply): string[] =>
  resourcesOf(outcomes.filter(({ result }) => result === "pruned"));

const goesFurther = (latest: ClusterApply, first: ClusterApply, planned = false): boolean =>
  (planned && !sameVersions(latest.stored, first.stored)) ||
  latest.deletions.some((resource) => !first.deletions.includes(resource)) ||
  prunedBy(latest).some((resource) => !prunedBy(first).includes(resource));

/** What an apply found unchanged gets no write, so no conflict would tell it that an older apply has written there since. */
async function prepareAgain(ports: ApiPorts, first: PreparedApply): Promise<Result<PreparedApply>> {
  const { clusters, options, confirmed, planned } = first;
  const latest = await prepareApply(
    ports,
    clusters.flatMap(({ given }) => given),
    options,
  );
  if (!latest.ok || !confirmed) return latest;
  const seen = new Map(clusters.map((each) => [each.cluster, each]));
  const unseen = latest.value.clusters.find((each) =>
    goesFurther(each, seen.get(each.cluster) ?? prepareCluster(each.cluster, [], [], {}), planned),
  );
  return unseen
    ? refuse({ kind: "specsChanged", cluster: unseen.cluster })
    : ok({ ...latest.value, confirmed, planned });
}

/** What all the writes of one apply share. */
interface Applying {
  revision: Revision;
  starter: Starter;
  /** Holds until another apply of the owner's claims another commit. */
  inOrder: RecordExpectation[];
}

async function writeCluster(
  ports: ApiPorts,
  first: ClusterApply,
  { options, confirmed, planned }: PreparedApply,
  { revision, starter, inOrder }: Applying,
): Promise<Result<Outcome[]>> {
  const isBounded = confirmed || options.maxDeletions !== undefined;
  const { cluster, given } = first;
  let latest = first;
  async function hold(controls: Controls): Promise<HoldWrites> {
    const writes = await starter.writesFor({ ...changeOf(latest), controls });
    if (!writes.ok)
      throw new Error(`The rollouts of ${cluster} changed meanwhile, so it was left alone. Run it again.`);
    return writes.value;
  }
  const outrun = (): Result<never> => refuse({ kind: "concurrentApply", cluster, conflicts: latest.conflicts });
  async function attempt(): Promise<Result<Outcome[]> | typeof CONFLICT> {
    const { writes, stored, outcomes } = latest;
    const written = await writeSpecs(ports, {
      cluster,
      stored,
      writes,
      pruned: prunedBy(latest),
      stated: resourcesOf(given),
      hold,
      expect: inOrder,
      history: revisionHistory(ports, revision, editsOf(stored, writes)),
    });
    if (written) return ok(outcomes);
    if (await isOvertaken(ports.store, inOrder)) return refuse({ kind: "overtaken" });
    latest = prepareCluster(cluster, given, await readSpecs(ports.store, cluster), options);
    if (isBounded && goesFurther(latest, first, planned)) return refuse({ kind: "specsChanged", cluster });
    return latest.conflicts.length > 0 ? outrun() : CONFLICT;
  }
  return retryOnConflict(cluster, attempt, outrun);
}

/** Strategies are stored last, so that a rerun after a failure still knows which clusters they selected before. */
async function finish(
  ports: ApiPorts,
  { governance }: PreparedApply,
  { revision, starter, inOrder }: Applying,
  specs: Outcome[],
  absorb: (cluster: string) => Promise<Result<Outcome[]>>,
): Promise<Report & { rollouts: string[] }> {
  const outcomes = [...specs];
  try {
    const { stoppedBy } = await writeEach(await starter.remaining(), absorb);
    if (stoppedBy) return { outcomes, stoppedBy, rollouts: [] };
    if (governance.writes.length > 0 && (await isOvertaken(ports.store, inOrder)))
      return { outcomes, stoppedBy: { kind: "overtaken" }, rollouts: [] };
    for (const write of governance.writes) {
      const written = await applyFleetObject(ports, revision, write);
      if (!written.ok) return { outcomes, stoppedBy: written.refusal, rollouts: [] };
      outcomes.push(written.value);
    }
    return { outcomes, rollouts: await starter.start() };
  } catch (error) {
    return { outcomes, stoppedBy: { kind: "error", error }, rollouts: [] };
  }
}

/**
 * A cluster whose specs changed since `prepareApply` is prepared again from them, with its checks and its pruning.
 * After a confirmation or under `maxDeletions`, it is refused if that would prune or delete anything further.
 * There is a revision if anything was written.
 */
export async function applySpecs(
  given: ApiPorts,
  first: PreparedApply,
  origin: Origin = { author: "unknown" },
): Promise<Report & { revision?: Revision; rollouts: string[] }> {
  const claimed = await claimOrder(given, first.options);
  if (!claimed.ok) return { outcomes: [], stoppedBy: claimed.refusal, rollouts: [] };
  const latest = claimed.value.isContested ? await prepareAgain(given, first) : ok(first);
  if (!latest.ok) return { outcomes: [], stoppedBy: latest.refusal, rollouts: [] };
  const prepared = latest.value;
  const revision = newRevision(origin, given.clock.now());
  const ports = deciding(given, applyDecision(prepared, revision));
  const starter = createStarter(ports, termsOf(prepared, ports.clock.now()), revision);
  const applying = { revision, starter, inOrder: claimed.value.expect };
  const write = (clusters: ClusterApply[]): Promise<Report> =>
    writeEach(clusters, (cluster) => writeCluster(ports, cluster, prepared, applying));
  // Clusters that change their strategy are stored last, so that a rerun after a failure still sees them move.
  const moves = movesOf(prepared.governance, prepared.clusters);
  const staying = await write(prepared.clusters.filter(({ cluster }) => !moves.has(cluster)));
  const moving = await write(staying.stoppedBy ? [] : prepared.clusters.filter(({ cluster }) => moves.has(cluster)));
  const specs = {
    outcomes: byCluster([...staying.outcomes, ...moving.outcomes]),
    stoppedBy: staying.stoppedBy ?? moving.stoppedBy,
  };
  /** An absorbed rollout's other clusters get an apply of no documents. */
  async function absorb(cluster: string): Promise<Result<Outcome[]>> {
    const nothing = prepareCluster(cluster, [], await readSpecs(ports.store, cluster), {});
    return writeCluster(ports, nothing, { ...prepared, options: {}, planned: false }, applying);
  }
  const report = specs.stoppedBy
    ? { ...specs, rollouts: [] }
    : await finish(ports, prepared, applying, specs.outcomes, absorb);
  return report.outcomes.some(({ result }) => result !== "unchanged") ? { ...report, revision } : report;
}
