import { applySpecs, prepareApply } from "../../shared/api/specs/apply.ts";
import type { ApplyOptions } from "../../shared/api/specs/cluster-apply.ts";
import type { Report } from "../../shared/api/core/report.ts";
import type { Result } from "../../shared/api/core/result.ts";
import { type Choice, select } from "../../shared/api/status/select.ts";
import type { NamedDocument } from "../../shared/spec/document.ts";
import { shortName } from "../../shared/spec/names.ts";
import { readSpecs } from "../../shared/store/specs.ts";
import { fullName, type World } from "../support/world.ts";

export function valueOf<T>(result: Result<T>) {
  if (!result.ok) throw new Error(`Refused: ${JSON.stringify(result.refusal)}`);
  return result.value;
}

export const refusalOf = <T>(result: Result<T>) => (result.ok ? undefined : result.refusal);

export const byNames = (...names: string[]): Choice => ({ by: "names", names });

export const selected = async (world: World, ...names: string[]) =>
  valueOf(await select(world.ports, byNames(...names)));

export const apply = async (world: World, documents: NamedDocument[], options?: ApplyOptions) =>
  applySpecs(world.ports, valueOf(await prepareApply(world.ports, documents, options)));

/** `["shop created", "shop/web unchanged"]`. */
export const results = ({ outcomes }: Pick<Report, "outcomes">) =>
  outcomes.map(({ resource, result }) => `${shortName(resource)} ${result}`);

/** The stored documents of a cluster, by short name. */
export const stored = async (world: World, cluster = "shop") =>
  Object.fromEntries(
    (await readSpecs(world.store, fullName(cluster))).map(({ resource, data }) => [shortName(resource), data]),
  );
