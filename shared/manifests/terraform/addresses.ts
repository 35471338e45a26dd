/** Terraform's addresses, such as `module.gke["eu"].google_container_node_pool.pools["web"]`. */

export interface Address {
  /** The module's address with its keys. Empty at the root. */
  module: string;
  type: string;
  name: string;
  /** Of `count` or `for_each`. */
  key?: string | number;
}

const NAME = String.raw`[\p{ID_Start}_][\p{ID_Continue}-]*`;
/** A key may hold dots, brackets and quotes, so an address is never split on them. */
const MODULE = String.raw`module\.(${NAME})(?:\[(?:\d+|"(?:\\.|[^"\\])*")\])?`;
const [IS_NAME, IS_MODULE] = [new RegExp(`^${NAME}$`, "u"), new RegExp(`^(?:${MODULE}(?:\\.|$))*$`, "u")];
const LONGEST = 4096;

/** Parts of an address are printed as Terraform code, so anything else is refused. */
export const isAddress = ({ module, type, name }: Address): boolean =>
  module.length <= LONGEST && IS_MODULE.test(module) && IS_NAME.test(type) && IS_NAME.test(name);

/** The names of the module calls that lead to a resource, outermost first. */
export const callsOf = ({ module }: Address): string[] =>
  [...module.matchAll(new RegExp(MODULE, "gu"))].map(([, name = ""]) => name);

export const modulePath = (calls: string[]): string => calls.map((name) => `module.${name}`).join(".");

export const within = (module: string, rest: string): string => (module ? `${module}.${rest}` : rest);

/** The address of the `resource` block, which stands for all its instances in all instances of its modules. */
export const blockOf = (address: Address): string =>
  within(modulePath(callsOf(address)), `${address.type}.${address.name}`);

export function formatAddress({ module, type, name, key }: Address): string {
  const index = key === undefined ? "" : `[${JSON.stringify(key).replace(/[$%](?=\{)/g, "$&$&")}]`;
  return within(module, `${type}.${name}${index}`);
}
