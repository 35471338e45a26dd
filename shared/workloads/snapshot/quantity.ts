/** Kubernetes' quantities, such as `250m`, `1.5Gi` and `1e9`. */
import { count } from "../../spec/counting.ts";

const QUANTITY = /^([+-]?(?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30}))(?:[eE]([+-]?\d{1,2})|([KMGTPE])i|([numkMGTPE]))?$/;
const DECIMAL: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

export const isQuantity = (value: string | number): boolean => typeof value === "number" || QUANTITY.test(value);

/** Rounded up, as the scheduler does: `cpu` to thousandths of a core, and any other resource to whole units. */
export function amountOf(resource: string, quantity: string | number): number {
  const [, digits = "0", exponent, binary, decimal = ""] = QUANTITY.exec(String(quantity)) ?? [];
  const power = Number(exponent ?? DECIMAL[decimal] ?? 0) + (resource === "cpu" ? 3 : 0);
  // Multiplying by a power of ten would turn 0.07 cores into 70.00000000000001 thousandths.
  return Math.ceil(Number(`${digits}e${power}`) * (binary ? 1024 ** ("KMGTPE".indexOf(binary) + 1) : 1));
}

const rounded = (value: number): number => Number(value.toFixed(2));

/** `1.5 vCPU`, `12 GiB of memory` or `2 of nvidia.com/gpu`. */
export function showAmount(resource: string, amount: number): string {
  if (resource === "cpu") return `${amount / 1000} vCPU`;
  if (resource === "pods") return `room for ${count(amount, "pod")}`;
  const isBytes = ["memory", "ephemeral-storage"].includes(resource) || resource.startsWith("hugepages-");
  return isBytes ? `${rounded(amount / 2 ** 30)} GiB of ${resource}` : `${amount} of ${resource}`;
}
