import { count } from "../../shared/api/core/vocabulary.ts";
import { readManifests } from "../../shared/api/documents/manifests.ts";
import type { Diagnostic } from "../../shared/manifests/read.ts";
import type { Managed } from "../../shared/manifests/terraform/handover.ts";
import type { NamedDocument } from "../../shared/spec/document.ts";
import type { FleetKind, FleetObject } from "../../shared/spec/fleet-object.ts";
import type { Rule } from "../../shared/spec/rule.ts";
import type { Strategy } from "../../shared/spec/strategy.ts";
import { type Args, type Context, DEMO_PROJECT, Failure, type Installation } from "../io/context.ts";
import { type Gap, readSources } from "../io/files.ts";
import { type Line, styled } from "../io/terminal.ts";

export function diagnosticLine(level: "error" | "warning", { file, line, path, message }: Diagnostic): Line {
  const place = line === undefined ? file : `${file}:${line}`;
  return [
    styled("bold", place ? `${place}: ` : ""),
    styled(level === "error" ? "red" : "yellow", `${level}: `),
    path ? `${path}: ${message}` : message,
  ];
}

const GAPS: Record<Gap["kind"], string> = {
  file: "is empty. If that is meant, remove it or put a comment in it",
  folder: "is an empty folder",
  argument: "is an empty folder. If that is meant, leave out its -f",
  submodule: "is a git submodule that is not checked out",
};

export const showGap = ({ path, kind }: Gap): string => `${path} ${GAPS[kind]}.`;

export interface Manifests {
  documents: NamedDocument[];
  strategies: Strategy[];
  rules: Rule[];
  managed: Managed[];
  gaps: Gap[];
}

/** The documents of `-f`. Shows every warning and error, and fails if there is one error. */
export async function loadManifests(context: Context, args: Args, installation?: Installation): Promise<Manifests> {
  const { sources, gaps } = await readSources(context, args.file ?? []);
  const { terminal } = context;
  const { documents, strategies, rules, errors, warnings, skipped, managed } = readManifests(sources, {
    project: args.project,
    location: args.location,
    fallbackProject: installation?.kind === "local" ? DEMO_PROJECT : undefined,
    ignoreUnknown: args.ignoreUnknown,
    policy: args.policy,
  });
  for (const gap of gaps) if (args.prune || gap.kind === "submodule") terminal.warn(showGap(gap));
  for (const warning of warnings) terminal.say(diagnosticLine("warning", warning));
  for (const error of errors) terminal.say(diagnosticLine("error", error));
  if (errors.length > 0) throw new Failure(`The manifests have ${count(errors.length, "error")}. Nothing was done.`);
  if (skipped > 0) terminal.say(`Skipped ${count(skipped, "object")} of other kinds.`);
  return {
    documents: documents.map(({ resource, document }) => ({ resource, document })),
    strategies,
    rules,
    managed,
    gaps,
  };
}

/** The input's strategies and rules. */
export const fleetObjectsIn = ({ strategies, rules }: Manifests): { kind: FleetKind; object: FleetObject }[] => [
  ...strategies.map((object) => ({ kind: "RolloutStrategy" as const, object })),
  ...rules.map((object) => ({ kind: "Rule" as const, object })),
];
