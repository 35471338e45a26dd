/** Changing a cluster's controls, or the fleet's, without losing someone else's change. */
import { activePauses, type Controls, endOf } from "../../plan/core/controls.ts";
import { putHistory } from "../../reconcile/history.ts";
import { digest } from "../../spec/json.ts";
import { clusterOf } from "../../spec/names.ts";
import { CONTROLS, FLEET_CONTROLS, FLEET_KEY } from "../../store/kinds.ts";
import type { RecordPut } from "../../store/port.ts";
import { readValue } from "../../store/records.ts";
import type { FleetControls, FleetPause } from "../../store/schemas/controls.ts";
import type { HistoryEntry } from "../../store/schemas/history.ts";
import { update } from "../../store/update.ts";
import type { ApiPorts } from "../core/ports.ts";

const LIFTED_PAUSES = 200;

/** Gives nothing when there is nothing to change. `id` is new for each write. */
type Edit<T> = (old: T, id: string) => T | undefined;

const idAfter = ({ clock }: ApiPorts, version: string | undefined): string => digest([clock.now(), version]);

type Event = Pick<HistoryEntry, "actor" | "message">;

const controlChanged = ({ signature, clock }: ApiPorts, resource: string, event: Event): RecordPut =>
  putHistory({ ...signature, ...event, kind: "ControlChanged", resource, at: clock.now() });

/** Edits the controls of a resource's cluster, and asks for a pass. False when the edit had nothing to change. */
export async function editControls(
  ports: ApiPorts,
  resource: string,
  edit: Edit<Controls>,
  event?: () => Event,
): Promise<boolean> {
  const cluster = clusterOf(resource);
  const { store, queue, clock } = ports;
  const changed = await update(
    store,
    CONTROLS,
    cluster,
    (controls, version) => edit({ ...controls, pauses: activePauses(controls, clock.now()) }, idAfter(ports, version)),
    () => (event ? [controlChanged(ports, resource, event())] : []),
  );
  if (changed) await queue.publish({ resource: cluster, cause: "spec" });
  return changed !== undefined;
}

const activeIn = ({ pauses }: FleetControls, now: number): FleetPause[] => pauses.filter((pause) => endOf(pause) > now);

export async function editFleetPauses(ports: ApiPorts, edit: Edit<FleetPause[]>, event: () => Event): Promise<boolean> {
  function editPauses(controls: FleetControls, version: string | undefined): FleetControls | undefined {
    const active = activeIn(controls, ports.clock.now());
    const pauses = edit(active, idAfter(ports, version));
    if (!pauses) return undefined;
    const gone = active.filter((pause) => !pauses.includes(pause)).map(({ id }) => id);
    return { pauses, lifted: [...(controls.lifted ?? []), ...gone].slice(-LIFTED_PAUSES) };
  }
  const history = (): RecordPut[] => [controlChanged(ports, FLEET_KEY, event())];
  return (await update(ports.store, FLEET_CONTROLS, FLEET_KEY, editPauses, history)) !== undefined;
}

export const readFleetPauses = async ({ store, clock }: ApiPorts): Promise<FleetPause[]> =>
  activeIn(await readValue(store, FLEET_CONTROLS, FLEET_KEY), clock.now());
