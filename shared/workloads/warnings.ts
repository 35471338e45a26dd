/** What a drain may cost without stranding anything for certain. None of it holds a step. */
import { groupBy } from "../spec/group-by.ts";
import { someOf } from "../spec/counting.ts";
import { budgetsOver } from "./budgets.ts";
import { type Layout, misfitIn } from "./fit.ts";
import { once } from "../spec/once.ts";
import type { Pod, Snapshot, Webhook } from "./snapshot/types.ts";

export interface Drain {
  snapshot: Snapshot;
  /** The pods of the nodes that are drained, without those that stay with their node. */
  evicted: Pod[];
  after: Layout;
}

/** GKE looks after the pods of its own namespaces, and nobody else can act on a warning about them. */
const isGkes = ({ namespace }: Pod): boolean => /^(kube-system$|gke-|gmp-)/.test(namespace);

interface Census {
  byOwner: Map<string, Pod[]>;
  ownersIn: Map<string, string[]>;
}

const censuses = new WeakMap<Snapshot, Census>();

const censusOf = (snapshot: Snapshot): Census =>
  once(censuses, snapshot, () => {
    const byOwner = groupBy(
      snapshot.nodes.flatMap(({ pods }) => pods),
      ({ owner }) => owner,
    );
    return { byOwner, ownersIn: groupBy([...byOwner.keys()], (owner) => owner.split("/")[0] ?? "") };
  });

/** Machines of the fourth generation take only Hyperdisk. The scheduler does not know that. */
const TAKES_NO_PERSISTENT_DISK = /^[acgmnx]4/;

function mayLoseDisk({ needs, hasPersistentDisk }: Pod, { groups }: Layout): boolean {
  const families = hasPersistentDisk
    ? groups
        .filter((group) => !misfitIn(needs, group))
        .map(({ labels }) => labels.get("cloud.google.com/machine-family"))
    : [];
  return families.some((family) => TAKES_NO_PERSISTENT_DISK.test(family ?? ""));
}

const isReplicated = (owner: string): boolean => /\/(Deployment|StatefulSet|ReplicaSet)\//.test(owner);

/** `own` are an owner's evicted pods, and `all` the number that it has in the cluster. */
type Test = (own: [Pod, ...Pod[]], all: number, drain: Drain) => boolean;

const OWNER_WARNINGS: [string, Test][] = [
  ["A pod with no controller is lost, and does not come back", ([pod]) => pod.role === "bare"],
  ["Data on the node is lost", (own) => own.some(({ hasLocalData }) => hasLocalData)],
  ["A lone replica is down while it moves", ([pod], all) => all === 1 && isReplicated(pod.owner)],
  [
    "All replicas are on these nodes, and no disruption budget keeps one running",
    (own, all, { snapshot }) =>
      all > 1 && own.length === all && isReplicated(own[0].owner) && budgetsOver(snapshot, own[0]).length === 0,
  ],
  [
    "A Persistent Disk cannot attach to the fourth-generation machines on which its pod may land",
    (own, _, { after }) => own.some((pod) => mayLoseDisk(pod, after)),
  ],
];

/** Services are not read, so a webhook's pods are those that are named like its service, or else all of its namespace. */
function serversOf({ namespace, service }: Webhook, { ownersIn }: Census): string[] {
  const owners = ownersIn.get(namespace) ?? [];
  const named = owners.filter((owner) => service.startsWith(owner.split("/")[2] ?? ""));
  return named.length > 0 ? named : owners;
}

export function drainWarnings(drain: Drain): string[] {
  const census = censusOf(drain.snapshot);
  const evicted = groupBy(drain.evicted, ({ owner }) => owner);
  const countOf = (owner: string): number => census.byOwner.get(owner)?.length ?? 0;
  const owned = OWNER_WARNINGS.map(([what, applies]): [string, string[]] => [
    what,
    [...evicted].flatMap(([owner, [first, ...rest]]) =>
      first && !isGkes(first) && applies([first, ...rest], countOf(owner), drain) ? [owner] : [],
    ),
  ]);
  const webhooks = (drain.snapshot.webhooks ?? []).filter((webhook) => {
    const servers = serversOf(webhook, census);
    return servers.length > 0 && servers.every((owner) => evicted.get(owner)?.length === countOf(owner));
  });
  const served: [string, string[]] = [
    "A webhook that fails closed is served only from these nodes, so no pod may start while it is down",
    webhooks.map(({ name }) => name),
  ];
  return [...owned, served].flatMap(([what, names]) =>
    names.length > 0 ? [`${what}: ${someOf([...new Set(names)].sort())}`] : [],
  );
}
