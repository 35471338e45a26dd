/** Takes Terraform's files out of an input, and reads them. */
import { formatName } from "../../spec/names.ts";
import type { Candidate } from "../objects/candidate.ts";
import { type Input, report, type Source } from "../objects/item.ts";
import { terraformCandidates } from "./dialect.ts";
import { readFormat, type TerraformFile } from "./formats.ts";
import type { Managed } from "./handover.ts";
import { recognise } from "./recognise.ts";
import { resourcesOf } from "./resources.ts";

export type TerraformSource = { source: Source; read: TerraformFile | { fault: string } };

export function splitSources(sources: Source[]): { manifests: Source[]; terraform: TerraformSource[] } {
  const all = sources.map((source) => {
    const found = recognise(source.file, source.text);
    return { source, read: found && "root" in found ? readFormat(source.file, found.root) : found };
  });
  return {
    manifests: all.flatMap(({ source, read }) => (read ? [] : [source])),
    terraform: all.flatMap(({ source, read }) => (read ? [{ source, read }] : [])),
  };
}

const STRAY = "passed over: in a folder with manifests, a Terraform file is read only if -f names it";
const NO_GKE =
  "it has no google_container_cluster or google_container_node_pool resource; run `terraform state pull` in the folder that manages the clusters";

function usableFiles(input: Input, sources: TerraformSource[], hasManifests: boolean): TerraformFile[] {
  const files = sources.flatMap(({ source: { file, inFolder }, read }) => {
    if (inFolder && hasManifests) input.warnings.push({ file, message: STRAY });
    else if ("fault" in read) report(input, { file, message: read.fault });
    else return [read];
    return [];
  });
  const others = files.filter(({ instances }) => !instances.some(({ kind }) => kind));
  for (const { file } of others) {
    if (hasManifests || others.length < files.length) input.warnings.push({ file, message: NO_GKE });
    else report(input, { file, message: NO_GKE });
  }
  return files;
}

/** `written` are the candidates of the input's manifests. */
export function readTerraform(
  input: Input,
  sources: TerraformSource[],
  written: Candidate[],
): { candidates: Candidate[]; managed: Managed[] } {
  const files = usableFiles(input, sources, written.length > 0);
  const made = terraformCandidates(input, resourcesOf(input, files), written);
  const names = new Map([...made].map(([{ instance }, { id }]) => [instance, id && formatName(id)]));
  const managed = files.map(({ file, instances }) => ({
    file,
    instances: instances.map((each) => {
      const { module, type, name, key } = each;
      return { module, type, name, key, resource: names.get(each) };
    }),
  }));
  return { candidates: [...made.values()], managed };
}
