import { exportManifests, type LeftOut } from "../../shared/api/specs/export.ts";
import { listFleetObjects, type Named } from "../../shared/api/specs/fleet-objects.ts";
import { resourcesOf } from "../../shared/api/core/names.ts";
import { select } from "../../shared/api/status/select.ts";
import { fleetManifest, someOf } from "../../shared/api/core/vocabulary.ts";
import type { FleetKind } from "../../shared/spec/fleet-object.ts";
import { choiceOf, splitFleetObjects } from "../session/choice.ts";
import { type Args, type Context, EXIT } from "../io/context.ts";
import { indent } from "../io/terminal.ts";
import { needInstallation, withSession } from "../session/installation.ts";
import { nothingFound, orFail } from "../session/refusals.ts";
import { printData } from "../render/data.ts";
import { displayNames } from "../../shared/api/core/display-names.ts";

const FLAGS = { RolloutStrategy: "strategies", Rule: "rules" } as const satisfies Record<FleetKind, keyof Args>;

const names = (resources: string[]): string => someOf(resources.map(displayNames(resources)));

/** Each says what is missing, and what follows from that if the export is applied to an empty store. */
const LEFT_OUT: Record<keyof LeftOut, (items: string[]) => string> = {
  owners: (owners) => `The owners: ${someOf(owners)}. Give --owner when you apply it.`,
  pruned: (pruned) => `The pruned specs, since a manifest would delete them without approval: ${names(pruned)}.`,
  paused: (paused) => `The pauses of ${names(paused)}.`,
  rollouts: (ids) =>
    `What rollouts hold: ${someOf(ids)}. The manifests have their new values, and an empty store would hold none of them back.`,
  lostPools: (pools) =>
    `The names of replaced pools whose specs no longer have policy.replace, without which an empty store does not find them: ${names(pools)}.`,
};

function leftOutLines(leftOut: LeftOut, objects: Named[]): string[] {
  const kinds = Object.entries(FLAGS).flatMap(([kind, flag]) => {
    const own = objects.filter((each) => each.kind === kind).map(({ object }) => object.name);
    return own.length > 0 ? [`The ${flag}: ${someOf(own)}. Add --${flag} for them.`] : [];
  });
  const keys = Object.keys(LEFT_OUT) as (keyof LeftOut)[];
  return [...kinds, ...keys.flatMap((key) => (leftOut[key].length > 0 ? [LEFT_OUT[key](leftOut[key])] : []))];
}

export function exportSpecs(context: Context, args: Args): Promise<number> {
  return withSession(context, needInstallation(context, args), async (session) => {
    const { terminal } = context;
    const { objects: named, rest } = await splitFleetObjects(session, args);
    const specs = rest && (await exportManifests(session, orFail(await select(session, choiceOf(rest)), args)));
    const all = await listFleetObjects(session.store);
    const isWanted = ({ kind, object }: Named): boolean =>
      args[FLAGS[kind]] ?? named.some((each) => each.kind === kind && each.object.name === object.name);
    const { exported = [] } = specs ?? {};
    const displayName = displayNames(resourcesOf(exported));
    for (const { resource } of exported.filter(({ valid }) => !valid))
      terminal.warn(`The spec of ${displayName(resource)} is invalid, and is printed as it is stored.`);
    const manifests = [
      ...all.filter(isWanted).map(({ kind, object }) => fleetManifest(kind, object)),
      ...exported.map(({ manifest }) => manifest),
    ];
    if (manifests.length === 0) terminal.say(nothingFound(args));
    const missing = specs
      ? leftOutLines(
          specs.leftOut,
          all.filter((each) => !isWanted(each)),
        )
      : [];
    if (missing.length > 0) terminal.say("Besides status, approvals and history, this leaves out:", ...indent(missing));
    await printData(context, args, manifests, manifests);
    return EXIT.done;
  });
}
