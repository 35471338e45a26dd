/** The table of our own records. A kind is one row, whose comment says how its records are named. */
import type * as z from "zod/mini";
import { NO_CONTROLS } from "../plan/core/controls.ts";
import { DAY } from "../plan/core/timing.ts";
import { fleetResource } from "../spec/fleet-object.ts";
import { clusterRecordTo3, fanOutTo3 } from "./migrations/format-3.ts";
import { controlsTo3, memberTo3, rolloutTo3 } from "./migrations/holdbacks.ts";
import type { Migration } from "./migrations/migration.ts";
import type { Collection } from "./port.ts";
import { clusterRecord, NO_RECORD } from "./schemas/cluster.ts";
import { controls, fleetControls, NO_FLEET_CONTROLS } from "./schemas/controls.ts";
import { decision, historyEntry, lastApplied } from "./schemas/history.ts";
import { news } from "./schemas/holds.ts";
import { member, rosterPage } from "./schemas/members.ts";
import { bulletins, cachedDeprecations, cachedMachineSize, cachedSupport, rule } from "./schemas/inventory.ts";
import { knownFindings, outboxEntry, sealedNotices } from "./schemas/notices.ts";
import { eviction, rollout, strategy, strategyLease, unprovenTrials } from "./schemas/rollouts.ts";
import { fanOut, lane, probe, sweep } from "./schemas/sweeps.ts";

interface Row<T> {
  collection: Collection;
  /** A record's key is this, and then its name. */
  prefix: string;
  /** When the kind is listed, this tells its records' names from those of other kinds with the same prefix. */
  shape?: RegExp;
  schema: z.ZodMiniType<T, T>;
  /** Oldest first. A format that changed nothing in this kind needs none. */
  migrations?: Migration[];
  /** When the record has work to do. It can be listed by this time. */
  dueAt?(value: T): number | undefined;
  /** When the store may remove the record. Firestore needs a TTL policy on the collection, in `firestore.tf`. */
  expiresAt?(value: T): number | undefined;
  /** Nothing is lost with such a record, so a damaged one is read as missing, and the next write replaces it. */
  disposable?: true;
}

export interface RecordKind<T, Missing = undefined> extends Row<T> {
  /** The value of a record that does not exist. */
  missing: Missing;
}

function kind<T>(row: Row<T>): RecordKind<T>;
function kind<T>(row: Row<T>, missing: NoInfer<T>): RecordKind<T, T>;
function kind<T>(row: Row<T>, missing?: T): RecordKind<T, T | undefined> {
  return { ...row, missing };
}

/** The name of the records that concern the whole fleet. No project or cluster can have it. */
export const FLEET_KEY = "ALL";
export const SEALED_KEY = "sealed";

/** How long history is kept, and also a finished rollout that holds no path. */
export const KEPT_FOR = 90 * DAY;

const STRATEGIES = fleetResource("RolloutStrategy", "");

/** By cluster. */
export const STATE = kind(
  {
    collection: "state",
    prefix: "",
    schema: clusterRecord,
    migrations: [clusterRecordTo3],
    dueAt: ({ dueAt }) => dueAt,
  },
  NO_RECORD,
);

/** By cluster. */
export const CONTROLS = kind(
  { collection: "controls", prefix: "", schema: controls, migrations: [controlsTo3] },
  NO_CONTROLS,
);
/** Only `FLEET_KEY`. */
export const FLEET_CONTROLS = kind({ collection: "controls", prefix: "", schema: fleetControls }, NO_FLEET_CONTROLS);

/** By `subjectOf` the resource, time and digest, with spaces between. Time counts down, so that the newest entry is first. */
export const HISTORY = kind({
  collection: "history",
  prefix: "",
  shape: / /,
  schema: historyEntry,
  expiresAt: ({ at }) => at + KEPT_FOR,
});

/** By its id. */
export const DECISION = kind({
  collection: "history",
  prefix: "decisions/",
  schema: decision,
  expiresAt: ({ at }) => at + KEPT_FOR,
});

/** Only `FLEET_KEY`. */
export const FAN_OUT = kind(
  { collection: "sweeps", prefix: "", schema: fanOut, migrations: [fanOutTo3], disposable: true },
  {},
);
/** By project. */
export const SWEEP = kind({ collection: "sweeps", prefix: "", schema: sweep, disposable: true });
/** By `PROJECT/METER/NUMBER`. */
export const LANE = kind({ collection: "sweeps", prefix: "projects/", schema: lane, disposable: true }, { paidAt: 0 });
/** By the probe's full name. */
export const PROBE = kind({ collection: "sweeps", prefix: "", schema: probe });

/** By its own name. */
export const STRATEGY = kind({ collection: "rollouts", prefix: STRATEGIES, shape: /^[^/]+$/, schema: strategy });
/** By `STRATEGY/lease`. */
export const STRATEGY_LEASE = kind({ collection: "rollouts", prefix: STRATEGIES, schema: strategyLease }, { until: 0 });
/** By the strategy's name. */
export const UNPROVEN = kind({ collection: "rollouts", prefix: "unproven/", schema: unprovenTrials }, []);
/** By its id. */
export const ROLLOUT = kind({
  collection: "rollouts",
  prefix: "rollouts/",
  schema: rollout,
  dueAt: ({ dueAt }) => dueAt,
  expiresAt: ({ expiresAt }) => expiresAt,
});
/** By `STRATEGY/rollouts/ID`, where format 2 kept a rollout. It moves to `ROLLOUT` when it is next written. */
export const FORMAT_2_ROLLOUT = kind({
  collection: "rollouts",
  prefix: STRATEGIES,
  shape: /^[^/]+\/rollouts\//,
  schema: rollout,
  migrations: [rolloutTo3],
});
/** By `ROLLOUT_ID/CLUSTER`. */
export const MEMBER = kind({
  collection: "rollouts",
  prefix: "members/",
  schema: member,
  migrations: [memberTo3],
  expiresAt: ({ expiresAt }) => expiresAt,
});
/** By `ROLLOUT_ID/NUMBER`, while the rollout is open. */
export const ROSTER = kind({ collection: "rollouts", prefix: "rosters/", schema: rosterPage });
/** By `STRATEGY/ROLLOUT_ID/ABOUT/CLUSTER`. */
export const NEWS = kind({
  collection: "rollouts",
  prefix: "news/",
  schema: news,
  expiresAt: ({ at }) => at + KEPT_FOR,
});
/** By `TIME/CLUSTER`. Format 2's keys have no time, and sort after all that have one. */
export const EVICTION = kind({
  collection: "rollouts",
  prefix: "evictions/",
  schema: eviction,
  expiresAt: ({ at }) => at + KEPT_FOR,
});
/** By `owners/OWNER` or, for applies without an owner, by `sources/DIGEST`. */
export const LAST_APPLIED = kind({ collection: "rollouts", prefix: "commits/", schema: lastApplied });

/** By its own name. */
export const RULE = kind({ collection: "inventory", prefix: fleetResource("Rule", ""), schema: rule });
/** By cluster. */
export const BULLETINS = kind({ collection: "inventory", prefix: "bulletins/", schema: bulletins }, { bulletins: [] });
/** By minor, such as `1.33`. */
export const SUPPORT_DATES = kind({
  collection: "inventory",
  prefix: "cache/support/",
  schema: cachedSupport,
  disposable: true,
});
/** By `projects/P/locations/L`. */
export const DEPRECATIONS = kind({
  collection: "inventory",
  prefix: "cache/deprecations/",
  schema: cachedDeprecations,
  disposable: true,
});
/** By the machine type. */
export const MACHINE_SIZE = kind({
  collection: "inventory",
  prefix: "cache/machineTypes/",
  schema: cachedMachineSize,
  disposable: true,
});

/** By project. */
export const FINDINGS = kind(
  { collection: "notices", prefix: "findings/", schema: knownFindings },
  { checkedAt: 0, seen: {} },
);
/** By a digest of the entry. */
export const OUTBOX = kind({ collection: "notices", prefix: "outbox/", schema: outboxEntry });
/** Only `SEALED_KEY`. The tick lists from the outbox through this key, so no other kind's keys may sort between them. */
export const SEALED = kind(
  { collection: "notices", prefix: "", shape: new RegExp(`^${SEALED_KEY}$`), schema: sealedNotices },
  { notices: [], entries: [] },
);
