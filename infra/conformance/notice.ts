/** What a run says before it asks. docs/dev/conformance.md has the sources of the prices. */
import { WATCH_MINUTES } from "./drain-probe.ts";
import type { Report } from "./report.ts";
import { deleteCommand, NODE, type Place, RUN_LABEL, type Subject } from "./subject.ts";

const EXPECTED_HOURS = 3;

/** The main pool's node, its successor or surge node, and the spare pool's. */
const MOST_NODES = 3;

/** List prices in us-central1, in dollars an hour. */
const PRICES = { cluster: 0.1, node: 0.0335, diskGb: 0.1 / 730 };
const HOURLY = PRICES.cluster + MOST_NODES * (PRICES.node + NODE.diskSizeGb * PRICES.diskGb);

const cost = (hours: number): string => `$${(hours * HOURLY).toFixed(2)}`;

export const notice = (target: Report["target"], place: Place, subject: Subject, timeoutHours: number): string[] => [
  `On ${target}, this run will create, change and then delete:`,
  `  - the private cluster ${subject.cluster}, labelled ${RUN_LABEL}=${subject.suffix}`,
  `  - its subnetworks and firewall rules, which GKE makes in the network ${place.network}`,
  `  - about ten node pools, most of them empty, with ${MOST_NODES} ${NODE.machineType} nodes in all at the peak`,
  `  - a pod and a disruption budget in that cluster, which may hold up a pool's deletion for ${WATCH_MINUTES} minutes`,
  `It takes about ${EXPECTED_HOURS} hours and costs about ${cost(EXPECTED_HOURS)} at the list prices of us-central1.`,
  `After ${Number(timeoutHours.toFixed(2))} hours (${cost(timeoutHours)}) or at Ctrl-C, it stops and deletes the cluster.`,
  "If this process is killed first, run:",
  `  ${deleteCommand(subject)}`,
];
