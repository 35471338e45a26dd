import { resolveNames, resourcesOf } from "../../shared/api/core/names.ts";
import { removalsOf } from "../../shared/api/documents/manifests.ts";
import { clusterOf, fleetManifest, toManifest } from "../../shared/api/core/vocabulary.ts";
import type { Managed } from "../../shared/manifests/terraform/handover.ts";
import type { NamedDocument } from "../../shared/spec/document.ts";
import { type Args, type Context, EXIT, Failure } from "../io/context.ts";
import { printData, printResult } from "../render/data.ts";
import { handoverLines } from "../render/handover.ts";
import { fleetObjectsIn, loadManifests } from "../session/manifests.ts";
import { orFail } from "../session/refusals.ts";

/** All documents, or those that are named, each cluster with its pools. */
function chosen(documents: NamedDocument[], args: Args): NamedDocument[] {
  if (args.names.length === 0) return documents;
  const named = new Set(orFail(resolveNames(args.names, resourcesOf(documents), "input"), args));
  return documents.filter(({ resource }) => named.has(resource) || named.has(clusterOf(resource)));
}

async function printHandover(context: Context, args: Args, managed: Managed[], leaving: string[]): Promise<void> {
  const files = managed
    .map((each) => ({ file: each.file, releases: removalsOf(each, new Set(leaving)) }))
    .filter(({ releases }) => releases.length > 0);
  if (files.length === 0) throw new Failure("--handover needs a Terraform state that has these clusters or pools.");
  await printResult(context, args, files, handoverLines(files));
}

export async function convert(context: Context, args: Args): Promise<number> {
  const input = await loadManifests(context, args);
  const documents = chosen(input.documents, args);
  const objects = args.names.length === 0 ? fleetObjectsIn(input) : [];
  const manifests = [...objects.map(({ kind, object }) => fleetManifest(kind, object)), ...documents.map(toManifest)];
  if (args.handover) await printHandover(context, args, input.managed, resourcesOf(documents));
  else await printData(context, args, manifests, manifests);
  return EXIT.done;
}
