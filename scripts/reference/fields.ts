import type { Mutable, Rule } from "../../shared/fields/rule.ts";
import { rowFor } from "../../shared/fields/table.ts";
import { DEPRECATED_ALIASES } from "../../shared/spec/aliases.ts";
import { type Field, type Message, specMessage } from "../../shared/spec/descriptor.ts";
import type { Kind } from "../../shared/spec/names.ts";
import { isOutput } from "../../shared/spec/outputs.ts";
import { refusalOf } from "../../shared/spec/typed.ts";

export interface Leaf {
  path: string;
  field: Field;
  message: Message;
  /** The name under which the field is compared, if GKE has two names for it. */
  current?: string;
  /** None for an output, or for a field that the table does not know. */
  rule?: Rule;
  output: boolean;
}

/** Every field that holds a value. A list, a map and an output count as one, whatever is inside. */
export function leaves(kind: Kind, message: Message = specMessage(kind), prefix = ""): Leaf[] {
  return [...message.fields.values()].flatMap((field): Leaf[] => {
    const path = prefix + field.name;
    if (isOutput(message, field)) return [{ path, field, message, output: true }];
    if (refusalOf(message, field)) return [];
    if (field.type === "message" && field.shape === "single" && field.message.fields.size > 0) {
      return leaves(kind, field.message, `${path}.`);
    }
    const current = DEPRECATED_ALIASES[kind].find(({ deprecated }) => deprecated === path)?.current;
    return [{ path, field, message, current, output: false, rule: rowFor(kind, (current ?? path).split("."))?.rule }];
  });
}

const VARYING_IMPACT: Record<string, string> = {
  locations: "removes-nodes when a zone goes, else none",
  autoscaling: "removes-nodes when it may leave fewer nodes than before, else none",
  "config.labels": "evicts-pods when a label goes or changes, else none",
  "config.taints": "evicts-pods for a new NO_EXECUTE taint or value, else none",
  "config.tags": "unknown when a tag goes, else none",
  "config.resourceManagerTags": "unknown when a tag goes or changes, else none",
  nodeCount: "removes-nodes when it shrinks, else none",
  "loggingConfig.componentConfig.enableComponents": "restarts-control-plane for control plane logs, else unknown",
};

function impactOf(path: string, impact: Mutable["impact"]): string {
  const varying = Object.entries(VARYING_IMPACT).find(([prefix]) => `${path}.`.startsWith(`${prefix}.`))?.[1];
  return VARYING_IMPACT[path] ?? (typeof impact === "string" ? impact : (varying ?? ""));
}

function row({ path, rule, current, output }: Leaf): string {
  const changes = rule && "rpc" in rule ? rule : undefined;
  const kind = output ? "output-only" : changes ? "mutable" : rule?.class;
  const impact = changes ? impactOf(path, changes.impact) : "";
  const alias = current ? ` (as \`${current}\`)` : "";
  return `| \`${path}\`${alias} | ${kind} | ${changes?.rpc ?? ""} | ${impact} |`;
}

function table(kind: Kind): string {
  const own = leaves(kind).filter(({ path }) => !path.startsWith("nodeConfig."));
  const rows = own.sort((a, b) => (a.path < b.path ? -1 : 1)).map(row);
  return [`## ${kind}`, "", "| Path | Class | RPC | Impact |", "|---|---|---|---|", ...rows].join("\n");
}

export const fieldReference = (): string => `# Fields

Every field of GKE's v1 \`Cluster\` and \`NodePool\`, with what the reconciler does when it differs from the spec. \`npm run reference\` writes this page from the client's descriptor and the field table.

| Class | When GKE differs from the spec |
|---|---|
| mutable | Changed in place. A few go only one way, such as \`enableL4ilbSubsetting\`; the other way is reported like an immutable field. So is another type or count in \`accelerators\` |
| immutable | Reported with both values, and blocks nothing else. A pool may be [replaced](../policies.md#replacing-a-pool) |
| create-only | Sent at creation, and never compared |
| output-only | Refused in a spec |

The impact is what a change does to running pods. \`evicts-pods\` is for those that do not tolerate a taint, or whose DaemonSet selects a label. A pool that loses a tag may lose the firewall rules for it. Channels, maintenance policies, \`management\` and \`upgradeSettings\` have none, as they only say when and how later upgrades happen. \`unknown\` means that GKE documents none; any cluster update may restart the control plane. A field marked "as" is an older name for another: either may be declared. A cluster's \`nodeConfig\` has the rows of a pool's \`config\`, and describes \`default-pool\`. \`rollbackSafeUpgrade\` is sent only with a minor upgrade. What Autopilot decides (its limits, profile, node image, disk and DNS provider) and a \`fleet\` that the Fleet API registered get a note and no write.

${table("Cluster")}

${table("NodePool")}
`;
