/** Gives each page its data, in the frame that says how far that can be trusted. */
import { messageOf } from "../../shared/api/core/errors.ts";
import type { Mirror } from "../../shared/api/mirror/mirror.ts";
import { createReader, type Found, type KnownFleet, type Reading } from "../../shared/api/overview/reader.ts";
import { andMoreInBrackets, showDuration } from "../../shared/api/core/vocabulary.ts";
import type { Banner, Frame, Framed } from "../protocol/fleet.ts";
import type { FleetPage, RolloutsPage } from "../protocol/pages.ts";
import type { ConsoleOptions } from "./sources/options.ts";

export const PAGES = ["attention", "fleet", "cluster", "rollouts", "rollout"] as const;
export type PageName = (typeof PAGES)[number];

/** `name` is that of the cluster or the rollout. */
export type ReadPage = (page: PageName, name: string) => Promise<Framed<object>>;

const READERS: Record<PageName, (fleet: KnownFleet, name: string) => Found<object> | Promise<Found<object>>> = {
  attention: ({ overview }) => ({ page: overview.attention }),
  fleet: ({ overview: { clusters, attention } }): Found<FleetPage> => ({
    page: { clusters, unknown: attention.unknown },
  }),
  rollouts: ({ overview: { rollouts } }): Found<RolloutsPage> => ({ page: { rollouts } }),
  cluster: (fleet, name) => fleet.cluster(name),
  rollout: (fleet, id) => fleet.rollout(id),
};

function silenceBanners(silence: number | undefined): Banner[] {
  if (silence === undefined) return [];
  const time = silence === Infinity ? "yet" : `for ${showDuration(silence)}`;
  const detail = "What is shown may be out of date, and actions wait. Run `gker doctor`, or start `gker dev`.";
  return [{ message: `No reconciler has checked this fleet ${time}.`, detail }];
}

function listingBanners([first, ...others]: string[] = []): Banner[] {
  const message = "GKE cannot be listed, so clusters without a spec, findings and support dates may be missing.";
  return first ? [{ message, detail: first + andMoreInBrackets(others.length) }] : [];
}

function frameOf({ target, user, readOnly, advise }: ConsoleOptions, reading: Reading): Frame {
  const { failure, heardAt, silence, fleet } = reading;
  const trouble = failure && {
    message: advise(failure.error) ?? "The store cannot be read.",
    detail: messageOf(failure.error),
    since: heardAt,
  };
  const warnings = failure ? [] : [...silenceBanners(silence), ...listingBanners(fleet?.overview.unlisted)];
  if (!fleet) return { target, user, readOnly, trouble, warnings };
  const { attention, clusters, context } = fleet.overview;
  const counts = { attention: attention.cards.length, clusters: clusters.length, rollouts: attention.rollouts.length };
  return { target, user, readOnly, trouble, warnings, counts, namesakes: [...context.namesakes] };
}

export function createPages(options: ConsoleOptions, mirror: Mirror): ReadPage {
  const read = createReader(options, mirror);
  return async (page, name) => {
    const reading = await read();
    return { frame: frameOf(options, reading), ...(reading.fleet && (await READERS[page](reading.fleet, name))) };
  };
}
