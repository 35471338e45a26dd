/** A member's state machine. Every change of a member, by the controller or by a person, is one of these events. */
import type { Course, MemberState } from "../store/schemas/members.ts";

export type Kind = MemberState["kind"];

export type MemberEvent =
  /** The member gets a place. With `whole`, its wave has come, so all its paths go and not only those that are ahead. */
  | { type: "admit"; now: number; whole?: boolean }
  /** A pass found the member's steps behind the cluster's own approval, window or pause, or found that gate open again. */
  | { type: "wait"; now: number; message: string }
  | { type: "unblock"; now: number }
  /**
   * A pass found that the member's work only waits for a soak: of a pool's new nodes, or of its control plane's first
   * step.
   */
  | { type: "blueGreen"; now: number; message: string }
  | { type: "soak"; now: number; clock: number; message: string }
  /** What a pass knows of that first step. */
  | { type: "firstStep"; found: { minor: number; until?: number } | undefined }
  /** The first step has soaked, so the upgrade may be completed. */
  | { type: "complete" }
  | { type: "arrive"; now: number; clock: number; changedAt: number; inert?: string[] }
  /** GKE no longer shows the change. */
  | { type: "regress"; now: number }
  | { type: "soaked" }
  | { type: "fail"; cause: "harm" | "other"; message: string }
  | { type: "stop"; why: "paused" | "halted" }
  | { type: "resume" }
  /** A person has the member tried again after a failure, a skip or an undo. */
  | { type: "retry"; now: number; clock: number }
  | { type: "promote"; paths?: string[] }
  | { type: "approve"; by: string }
  | { type: "return"; why: "undo" | "skip"; note?: string; versions?: true }
  | { type: "returned"; left: string[]; failure?: string }
  | { type: "doubt"; doubt: Course["doubt"] }
  /** The member's last operation has ended. */
  | { type: "vacate" }
  | { type: "leave" }
  | { type: "finish" }
  | { type: "expire"; at: number | undefined };

/** The states of a cluster that has been let in, and is neither stopped nor has arrived. */
export const BEGUN: Kind[] = ["updating", "blueGreen", "soaking", "waiting"];

/** The states in which the rollout's own steps are drafted, or its values enforced. */
const ADMITTED: Kind[] = [...BEGUN, "rechecking", "arrived"];
export const RETURNING: Kind[] = ["returnQueued", "returning", "returnWaiting"];

export const isIn = ({ state }: Pick<Course, "state">, ...kinds: Kind[]): boolean => kinds.includes(state.kind);

export const inState = <T extends Pick<Course, "state">>(members: T[], ...kinds: Kind[]): T[] =>
  members.filter((member) => isIn(member, ...kinds));

/** Whether the member's steps may start now. */
export const isAtWork = (member: Pick<Course, "state">): boolean => isIn(member, "updating", "blueGreen", "returning");

export const isSkipped = ({ state }: Pick<Course, "state">): boolean =>
  state.kind === "skipped" || ("why" in state && state.why === "skip");

export const hasFailedBack = ({ state }: Pick<Course, "state">): boolean =>
  "failure" in state && state.failure !== undefined;

/** Whether the member's way back has ended without a failure, with some change left in place. */
export const isPartlyBack = ({ state }: Pick<Course, "state">): boolean =>
  "left" in state && state.left.length > 0 && state.failure === undefined;

export const waitsForPlace = ({ state }: Pick<Course, "state">): boolean =>
  state.kind === "held" && state.why === "place";

export const restores = ({ ahead }: Pick<Course, "ahead">): boolean => ahead?.why === "restores";

/** What an event changes. None: the event does not apply in this state. */
type Change = Partial<Course> | undefined;
type Transition<T extends MemberEvent["type"]> = (member: Course, event: Extract<MemberEvent, { type: T }>) => Change;

const FRESH = { soak: undefined, admittedAt: undefined, doubt: undefined, approvedBy: undefined, versions: undefined };

const admit: Transition<"admit"> = (member, { now, whole }) => {
  const { state, ahead, admittedAt = now } = member;
  if (state.kind === "returnQueued")
    return { state: { kind: "returning", why: state.why, note: state.note, since: now }, hasPlace: true };
  if (!isIn(member, "queued") && !waitsForPlace(member) && !(whole && isIn(member, "waiting"))) return undefined;
  return { state: { kind: "updating", since: now }, hasPlace: true, admittedAt, ahead: whole ? undefined : ahead };
};

const arrive: Transition<"arrive"> = (member, { now, clock, changedAt, inert }) => {
  const { ahead, soak } = member;
  if (!isIn(member, ...ADMITTED)) return undefined;
  const rest = { hasPlace: undefined, approvedBy: undefined };
  // Only some of the member's paths went ahead, and they are held again with the others until its wave.
  if (ahead?.paths) return { ...FRESH, ...rest, state: { kind: "queued" }, ahead: undefined };
  const goesOn = soak && (soak.over === true || changedAt <= soak.changedAt);
  const started = { arrivedAt: now, changedAt, from: clock, ...(restores(member) && { over: true as const }) };
  return {
    ...rest,
    state: { kind: "arrived" },
    // A soak that is over has proven what it has, whatever the policy says later.
    soak: soak?.over ? soak : { ...(goesOn ? soak : started), inert },
    ahead: restores(member) ? ahead : undefined,
  };
};

const stop: Transition<"stop"> = (member, { why }) => {
  const { state } = member;
  if (state.kind === "returning" || state.kind === "returnWaiting")
    return { state: { kind: "returnQueued", why: state.why, note: state.note } };
  const stops = isIn(member, ...ADMITTED, "done") || waitsForPlace(member);
  return stops ? { state: { kind: "held", why }, doubt: undefined } : undefined;
};

function goOn({ soak, firstStep }: Course): MemberState {
  if (soak) return { kind: "rechecking" };
  const isSoaking = firstStep?.soak && !firstStep.soak.over;
  return isSoaking ? { kind: "soaking", message: "It goes on with its soak." } : { kind: "held", why: "place" };
}

/** The first step of the member's upgrade must soak anew. */
const unsoaked = ({ firstStep }: Course): Pick<Course, "firstStep"> => ({
  firstStep: firstStep && { ...firstStep, soak: undefined },
});

const retry: Transition<"retry"> = (member, { now, clock }) => {
  const { soak } = member;
  const failedElsewhere = isIn(member, "failed") && member.admittedAt === undefined;
  if (failedElsewhere) return { ...FRESH, state: { kind: "queued" } };
  if (isIn(member, "skipped", "back", ...RETURNING))
    return { ...FRESH, state: { kind: "queued" }, ahead: undefined, waveApproved: undefined };
  if (!isIn(member, "failed")) return undefined;
  const again = { ...member, ...unsoaked(member) };
  return {
    ...unsoaked(member),
    state: goOn(again),
    admittedAt: now,
    soak: soak && { ...soak, from: clock, over: undefined },
  };
};

const promote: Transition<"promote"> = (member, { paths }) => {
  const { ahead } = member;
  if (ahead ? !ahead.paths : !isIn(member, "queued")) return undefined;
  return { ahead: { why: "promoted", paths: paths && [...new Set([...(ahead?.paths ?? []), ...paths])] } };
};

const startReturn: Transition<"return"> = (member, { why, note, versions = member.versions }) => {
  const { state } = member;
  const isOver = "left" in state && state.left.length === 0 && state.failure === undefined;
  if (isOver) return undefined;
  if (RETURNING.includes(state.kind)) return versions && !member.versions ? { versions } : undefined;
  const earlier = state.kind === "failed" ? `It had failed: ${state.message}` : "note" in state ? state.note : "";
  const next = { why: state.kind === "skipped" ? "skip" : why, note: note ?? earlier } as const;
  return {
    state: { kind: "returnQueued", ...next },
    ...unsoaked(member),
    doubt: undefined,
    ahead: undefined,
    versions,
  };
};

const returned: Transition<"returned"> = ({ state }, { left, failure }) => {
  if (!("note" in state && "why" in state)) return undefined;
  return { state: { kind: state.why === "skip" ? "skipped" : "back", note: state.note, left, failure } };
};

const wait: Transition<"wait"> = ({ state }, { now, message }) => {
  if (state.kind === "returning" || state.kind === "returnWaiting")
    return { state: { kind: "returnWaiting", why: state.why, note: state.note, message } };
  if (state.kind === "waiting") return { state: { ...state, message } };
  return BEGUN.includes(state.kind) ? { state: { kind: "waiting", since: now, message } } : undefined;
};

const blueGreen: Transition<"blueGreen"> = ({ state }, { now, message }) =>
  state.kind === "updating"
    ? { state: { kind: "blueGreen", since: now, worked: now - state.since, message } }
    : undefined;

const soak: Transition<"soak"> = (member, { now, clock, message }) => {
  const { firstStep } = member;
  if (!firstStep || firstStep.soak?.over || !isIn(member, ...BEGUN)) return undefined;
  const begun = firstStep.soak ?? { since: now, from: clock };
  return { state: { kind: "soaking", message }, firstStep: { ...firstStep, soak: begun }, hasPlace: undefined };
};

const complete: Transition<"complete"> = ({ state, firstStep }) =>
  state.kind === "soaking" && firstStep?.soak
    ? {
        state: { kind: "held", why: "place" },
        firstStep: { ...firstStep, soak: { ...firstStep.soak, over: true } },
        doubt: undefined,
      }
    : undefined;

const unblock: Transition<"unblock"> = (member, { now }) => {
  const { state } = member;
  if (state.kind === "blueGreen") return { state: { kind: "updating", since: now - state.worked } };
  // A further write is due, so the soak so far says nothing of what the cluster will run.
  if (state.kind === "soaking") return { state: { kind: "held", why: "place" }, ...unsoaked(member), doubt: undefined };
  if (state.kind === "returnWaiting") return { state: { kind: "returnQueued", why: state.why, note: state.note } };
  return state.kind === "waiting" ? { state: { kind: "held", why: "place" }, doubt: undefined } : undefined;
};

const regress: Transition<"regress"> = (member, { now }) => {
  if (!isIn(member, "arrived", "rechecking")) return undefined;
  // Once the soak is over, a difference is only drift.
  if (member.soak?.over) return { state: { kind: "arrived" } };
  return { state: { kind: "updating", since: now }, soak: undefined, hasPlace: true };
};

const TRANSITIONS: { [T in MemberEvent["type"]]: Transition<T> } = {
  admit,
  wait,
  unblock,
  blueGreen,
  soak,
  firstStep: ({ firstStep }, { found }) => ({
    firstStep: found && { ...found, soak: firstStep?.minor === found.minor ? firstStep.soak : undefined },
  }),
  complete,
  arrive,
  regress,
  soaked: (member) =>
    member.soak && isIn(member, "arrived", "rechecking", "held") ? { soak: { ...member.soak, over: true } } : undefined,
  fail: (member, { cause, message }) =>
    isIn(member, ...ADMITTED) ? { state: { kind: "failed", cause, message }, doubt: undefined } : undefined,
  stop,
  resume: (member) => (isIn(member, "held") ? { state: goOn(member) } : undefined),
  retry,
  promote,
  approve: (member, { by }) =>
    isIn(member, "queued", ...BEGUN) || waitsForPlace(member) ? { approvedBy: by } : undefined,
  return: startReturn,
  returned,
  doubt: (_, { doubt }) => ({ doubt }),
  vacate: (member) => (isAtWork(member) ? undefined : { hasPlace: undefined }),
  leave: () => ({ state: { kind: "gone" }, doubt: undefined, ahead: undefined }),
  finish: (member) => (isIn(member, "arrived") ? { state: { kind: "done" }, doubt: undefined } : undefined),
  expire: (_, { at }) => ({ expiresAt: at }),
};

/** The member after an event. It is the same object if the event does not apply in its state. */
export function nextMember<T extends Course>(member: T, event: MemberEvent): T {
  const transition = TRANSITIONS[event.type] as Transition<MemberEvent["type"]>;
  const change = transition(member, event);
  return change ? { ...member, ...change } : member;
}
