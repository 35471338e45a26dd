/** Every action has two halves. `prepare` tells what it would do, and `perform` does that and nothing else. */
import { refuse, type Result } from "../core/result.ts";
import type { Action, ActionOf, ActionPorts, Done, Prepared } from "./action.ts";
import { prepareApprove } from "./approve.ts";
import { prepareForget } from "./forget.ts";
import { prepareResuming } from "./resume.ts";
import { preparePause, prepareReconcile, prepareRevoke } from "./simple.ts";
import { prepareSteering } from "./steer.ts";

type Prepare<V extends Action["verb"]> = (ports: ActionPorts, action: ActionOf<V>) => Promise<Result<Prepared>>;

const PREPARE: { [V in Action["verb"]]: Prepare<V> } = {
  approve: prepareApprove,
  revoke: prepareRevoke,
  pause: preparePause,
  resume: prepareResuming,
  reconcile: prepareReconcile,
  forget: prepareForget,
  steer: prepareSteering,
};

/** Works out an action's preview, and writes nothing. */
export const prepare = (ports: ActionPorts, action: Action): Promise<Result<Prepared>> =>
  (PREPARE[action.verb] as Prepare<Action["verb"]>)(ports, action);

/** Prepares the action again, and carries it out only if its preview still has this digest. */
export async function perform(
  ports: ActionPorts,
  actor: string,
  action: Action,
  digest: string,
): Promise<Result<Done>> {
  const prepared = await prepare(ports, action);
  if (!prepared.ok) return prepared;
  if (prepared.value.preview.digest === digest) return prepared.value.carryOut(actor);
  return refuse({ kind: "previewChanged", rollout: action.verb === "steer" && action.steering.verb === "undo" });
}
