/** The version at which a cluster is created. */
import { isAutopilot } from "../../spec/combinations.ts";
import { type JsonObject, textOf } from "../../spec/json.ts";
import { hasPrefix, isFloor, meetsFloor, minorOf } from "../../spec/versions.ts";
import type { Draft } from "../core/draft.ts";
import type { EffectiveSpec } from "../core/effective-spec.ts";
import { type AvailableVersions, unavailable } from "../upgrade/available.ts";
import { allVersions, defaultVersion, offeredVersions, versionFor } from "../upgrade/versions.ts";

export interface FirstVersion extends Partial<Draft> {
  send?: string;
  /** What the version will turn out to be, as far as is known. */
  expected: string;
  /** Nothing older is offered, so a pool with an older floor would get this version too. */
  isOldest?: boolean;
  missingLookup?: string;
}

export function firstVersion(
  { resource }: EffectiveSpec,
  desired: JsonObject,
  available: AvailableVersions,
): FirstVersion {
  const floor = textOf(desired.version);
  const initial = textOf(desired.initialClusterVersion);
  const { config, channel, missingLookup } = available;
  const asked = initial && (!floor || meetsFloor(initial, floor)) ? initial : floor;
  if (!isFloor(asked))
    return { send: asked || undefined, expected: config && asked !== "latest" ? defaultVersion(config, channel) : "" };
  if (!config) return { send: asked, expected: asked, missingLookup, needs: [{ serverConfig: true }] };
  return offeredVersion(resource, asked, desired, { ...available, config });
}

function offeredVersion(
  resource: string,
  asked: string,
  desired: JsonObject,
  available: AvailableVersions & { config: JsonObject },
): FirstVersion {
  const { config, channel } = available;
  const needs: Draft["needs"] = [{ serverConfig: true }];
  const offered = desired.releaseChannel ? offeredVersions(config, channel) : allVersions(config, isAutopilot(desired));
  const tooOld = offered.every((version) => minorOf(version) > minorOf(asked));
  const expected = tooOld ? offered[0] : versionFor(asked, offered);
  if (!expected) return { expected: "", problems: [unavailable(resource, asked, available)], needs };
  // With no channel named, GKE picks one by the version, and only it knows which patch that has.
  if (hasPrefix(expected, asked)) return { send: asked, expected: desired.releaseChannel ? expected : asked, needs };
  const message = `GKE no longer offers ${asked}, so the cluster is created at ${expected}, the oldest version above it.`;
  return { send: expected, expected, isOldest: tooOld, notes: [{ resource, message }], needs };
}
