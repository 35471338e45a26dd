/** One cluster and its pools as entries of the inventory. Nothing here reads or writes. */
import { channelOf, poolsOf } from "../../fields/observed.ts";
import type { Deprecation, Kept, Lookup } from "../../plan/core/input.ts";
import { showStale, windowsDeprecations } from "../../plan/upgrade/deprecations.ts";
import { versionOf } from "../../plan/upgrade/floor.ts";
import { MAX_SKEW } from "../../plan/upgrade/versions.ts";
import { isAutopilot } from "../../spec/combinations.ts";
import { groupBy } from "../../spec/group-by.ts";
import { clip, type JsonObject, textOf } from "../../spec/json.ts";
import { idOf } from "../../spec/names.ts";
import { redactText } from "../../spec/secrets.ts";
import { selects, type Strategy } from "../../spec/strategy.ts";
import { compareVersions, minorName, minorOf } from "../../spec/versions.ts";
import { warningsOf } from "../../status/health.ts";
import type { Bulletin } from "../../store/schemas/inventory.ts";
import { type CompiledRule, judge, type Judgement, judgementKey, remedyOf } from "../rules/judge.ts";
import { type ClusterFacts, type Subject, subjectsOf } from "../rules/subjects.ts";
import { autoUpgradeRisks, isHeld, oldPatchRisks } from "./auto-upgrades.ts";
import { bulletinRisks } from "./bulletins.ts";
import { byGravity, type Entry, type Risk, type Unknown } from "./entry.ts";
import { type SupportDates, supportOf } from "./support.ts";

export interface Sources {
  rules: CompiledRule[];
  dates: SupportDates;
  /** The cluster's own bulletins. With `unreadLogs`, there may be more. */
  bulletins: NonNullable<Lookup<Bulletin[]>>;
  unreadLogs?: string;
  strategies: Strategy[];
  /** The versions that GKE offers in the cluster's location, if GKE's own upgrades of the cluster are held. */
  serverConfig: Lookup<JsonObject>;
  /** The deprecations of the cluster's whole location. */
  deprecations: Kept<Deprecation[]>;
  now: number;
}

function skewRisks(version: string, controlPlane: string): Risk[] {
  const behind = minorOf(controlPlane) - minorOf(version);
  if (behind <= 0 || !version) return [];
  const fact = `Its nodes run ${minorName(minorOf(version))}, and the control plane ${minorName(minorOf(controlPlane))}.`;
  const severity = behind > MAX_SKEW ? "high" : behind === MAX_SKEW ? "medium" : "low";
  const stake = behind < MAX_SKEW ? "" : " The control plane can go no further until they are upgraded.";
  return [{ kind: "VersionSkew", severity, id: minorName(minorOf(version)), message: fact + stake }];
}

/** These conditions take a cluster down, or keep it from being repaired. */
const GRAVE_CONDITIONS = /^(CA_EXPIRING|CLOUD_KMS_|GKE_SERVICE_ACCOUNT_DELETED)/;

const conditionRisks = (live: JsonObject): Risk[] =>
  warningsOf(live).map(({ code, message }) => ({
    kind: "Condition",
    severity: GRAVE_CONDITIONS.test(code) ? "high" : "medium",
    id: code,
    message: redactText(message, live),
  }));

function deprecationRisks(all: Deprecation[], name: string, version: string): Risk[] {
  const own = all.filter(({ cluster }) => cluster === name);
  return [...groupBy(own, ({ id }) => id)].map(([id, uses]) => {
    if (uses[0]?.isOther) return { kind: "Insight", severity: "low", id, message: `${id}: ${uses[0].use}` };
    const minor = uses[0]?.removedIn;
    const ahead = (minor ?? Infinity) - minorOf(version);
    const subject = minor ? `${minorName(minor)} ${ahead > 0 ? "removes" : "removed"}` : "A coming version removes";
    const message = clip(`${subject} what GKE reports in use: ${uses.map(({ use }) => use).join("; ")}`, 600);
    return {
      kind: "DeprecatedApi",
      severity: ahead === 1 ? "high" : "medium",
      id,
      message: `${message.replace(/\.$/, "")}.`,
    };
  });
}

/**
 * A resource is at risk until a spec that mends it has taken effect, so both its live and its declared values count.
 */
function ruleRisks(rules: CompiledRule[], subjects: [Subject, ...Subject[]]): Map<string, Risk[]> {
  const brokenOn = (side: "live" | "declared"): Map<string, Judgement> =>
    new Map(
      judge(rules, subjects, side)
        .filter(({ verdict }) => verdict.result === "broken")
        .map((each) => [judgementKey(each), each]),
    );
  const live = brokenOn("live");
  const declared = subjects.every((each) => each.live === each.declared) ? live : brokenOn("declared");
  const risks = [...new Map([...declared, ...live])].map(([key, judgement]) => {
    const { name: id, spec } = judgement.rule;
    const side = !live.has(key)
      ? " It does not break this yet, but its spec does."
      : declared.has(key)
        ? ""
        : " A pending change would mend it.";
    const severity = spec.severity ?? (spec.action === "warn" ? "medium" : "high");
    return {
      resource: judgement.resource,
      risk: { kind: "Rule", severity, id, message: remedyOf(judgement) + side } satisfies Risk,
    };
  });
  return new Map(
    [...groupBy(risks, ({ resource }) => resource)].map(([resource, own]) => [resource, own.map(({ risk }) => risk)]),
  );
}

type Findings = Pick<Entry, "findings" | "unknown">;

function fromSource<T>(kind: Unknown["kind"], source: Kept<T>, risksIn: (value: T) => Risk[]): Findings {
  return "value" in source
    ? {
        findings: risksIn(source.value),
        unknown: source.stale ? [{ kind, message: `${showStale(source.stale)}.` }] : [],
      }
    : { findings: [], unknown: [{ kind, message: `${source.error}.` }] };
}

const oldestNodes = (cluster: JsonObject): string | undefined =>
  poolsOf(cluster)
    .map(({ version }) => textOf(version))
    .sort(compareVersions)[0] ??
  (textOf(cluster.currentNodeVersion) || undefined);

/** The findings that only a cluster can have. `labels` are those by which a strategy may select it. */
function ofCluster(
  { cluster, live }: ClusterFacts & { live: JsonObject },
  sources: Sources,
  labels: JsonObject | false,
): Findings[] {
  const { deprecations, strategies, serverConfig, now } = sources;
  const risksIn = (all: Deprecation[]): Risk[] => deprecationRisks(all, idOf(cluster).cluster, versionOf({ live }));
  const isGoverned = labels && strategies.some(({ spec }) => selects(spec.selector, labels));
  return [
    fromSource("DeprecatedApi", deprecations, risksIn),
    {
      findings: [
        ...risksIn(windowsDeprecations(idOf(cluster).cluster, live)),
        ...(isGoverned ? autoUpgradeRisks(live, now) : []),
      ],
      unknown: [],
    },
    ...(serverConfig && isHeld(live, now)
      ? [fromSource("OldPatch", serverConfig, (config) => oldPatchRisks(live, config, now))]
      : []),
  ];
}

export function entriesOf(facts: ClusterFacts & { live: JsonObject }, sources: Sources): Entry[] {
  const subjects = subjectsOf(facts);
  const [channel, controlPlane] = [channelOf(facts.live), versionOf(facts)];
  const unreadLogs: Unknown[] = sources.unreadLogs
    ? [{ kind: "SecurityBulletin", message: `${sources.unreadLogs}.` }]
    : [];
  const byRule = ruleRisks(sources.rules, subjects);
  return subjects.flatMap(({ resource, managed, labels, live }): Entry[] => {
    if (!live) return [];
    const { pool } = idOf(resource);
    const version = versionOf({ live });
    const versions = pool
      ? { nodes: version }
      : { controlPlane, nodes: isAutopilot(live) ? oldestNodes(facts.live) : undefined };
    const support = supportOf(sources.dates, { resource, version, channel }, sources.now);
    const parts = [
      support,
      fromSource("SecurityBulletin", sources.bulletins, (bulletins) => bulletinRisks(bulletins, versions, labels)),
      { findings: conditionRisks(live), unknown: unreadLogs },
      ...(pool
        ? [{ findings: skewRisks(version, controlPlane), unknown: [] }]
        : ofCluster(facts, sources, managed && labels)),
    ];
    return [
      {
        resource,
        kind: pool ? "NodePool" : "Cluster",
        managed,
        ...(pool && live.name !== pool && { liveName: textOf(live.name) }),
        version,
        channel,
        endOfSupport: support.endOfSupport,
        labels,
        findings: [...parts.flatMap(({ findings }) => findings), ...(byRule.get(resource) ?? [])].sort(byGravity),
        unknown: parts.flatMap(({ unknown }) => unknown),
      },
    ];
  });
}
