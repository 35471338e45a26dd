/** How Terraform lets go of clusters and pools without destroying them, or anything beside them. */
import { groupBy } from "../../spec/group-by.ts";
import { type Address, blockOf, callsOf, formatAddress, modulePath } from "./addresses.ts";

/** Every managed resource of one Terraform file. A cluster or pool that was converted has its name in GKE. */
export interface Managed {
  file: string;
  instances: (Address & { resource?: string })[];
}

export type Removal =
  /** A `removed` block for a module that holds nothing else. */
  | { by: "module"; from: string }
  /** `removed` blocks for resource blocks. `others` are those of their module, which must stay. */
  | { by: "resources"; from: string[]; module: string; others: string[] }
  /** A `removed` block takes every instance, so these go one by one. */
  | { by: "instances"; block: string; addresses: string[]; staying: string[] };

type Instance = Managed["instances"][number];

const distinct = (texts: string[]): string[] => [...new Set(texts)];
const modulesAround = (address: Address): string[] =>
  callsOf(address).map((_, index, calls) => modulePath(calls.slice(0, index + 1)));

export function removalsOf({ instances }: Managed, leaving: Set<string>): Removal[] {
  const leaves = ({ resource = "" }: Instance): boolean => leaving.has(resource);
  const staying = instances.filter((each) => !leaves(each));
  const occupied = new Set(staying.flatMap(modulesAround));
  const stayingIn = groupBy(staying, blockOf);
  const emptiedModule = (each: Instance): string => modulesAround(each).find((path) => !occupied.has(path)) ?? "";

  const gone = instances.filter(leaves);
  const rest = gone.filter((each) => !emptiedModule(each));
  const partly = groupBy(
    rest.filter((each) => stayingIn.has(blockOf(each))),
    blockOf,
  );
  const whole = groupBy(
    rest.filter((each) => !stayingIn.has(blockOf(each))),
    (each) => modulePath(callsOf(each)),
  );
  const othersIn = (module: string): string[] =>
    distinct(staying.filter((each) => modulesAround(each).includes(module)).map(blockOf));
  return [
    ...distinct(gone.map(emptiedModule).filter(Boolean)).map((from): Removal => ({ by: "module", from })),
    ...[...whole].map(
      ([module, own]): Removal => ({
        by: "resources",
        from: distinct(own.map(blockOf)),
        module,
        others: othersIn(module),
      }),
    ),
    ...[...partly].map(
      ([block, own]): Removal => ({
        by: "instances",
        block,
        addresses: own.map(formatAddress),
        staying: (stayingIn.get(block) ?? []).map(formatAddress),
      }),
    ),
  ];
}
