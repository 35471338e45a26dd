/** The buttons that open an action's preview. */
import { createContext, type JSX } from "preact";
import { useContext } from "preact/hooks";
import { shortName } from "../../../shared/api/core/vocabulary.ts";
import type { Action } from "../../protocol/actions.ts";
import { usePlace } from "./names.tsx";

export interface Acting {
  /** Buttons are hidden on a read-only console, and disabled while what is shown may be out of date. */
  mode: "hidden" | "disabled" | "enabled";
  open: (action: Action) => void;
}

export const ActingContext = createContext<Acting>({ mode: "hidden", open: () => {} });

export const LABELS: Record<Action["verb"], string> = {
  approve: "Approve",
  approveRepairs: "Approve repairs",
  pause: "Pause",
  resume: "Resume",
  reconcile: "Reconcile",
  promote: "Promote",
  pauseRollout: "Pause",
  resumeRollout: "Resume",
  skip: "Skip",
  undo: "Undo",
  undoVersions: "Undo with versions",
};

export const resourceIn = (action: Action): string | undefined => ("resource" in action ? action.resource : undefined);

/** What a pause or a resume without a resource covers. */
function scopeOf(action: Action): string | undefined {
  if ((action.verb !== "pause" && action.verb !== "resume") || action.resource) return undefined;
  return [action.project, action.location].filter(Boolean).join(", ") || "the fleet";
}

/** `name` tells a button from every other of the page, and `text` from those beside it. */
function wordsOf(
  action: Action,
  beside: Action[],
  place: (resource: string) => string,
): { name: string; text: string } {
  const [label, resource, scope] = [LABELS[action.verb], resourceIn(action), scopeOf(action)];
  const whole = "rollout" in action ? `rollout ${action.rollout}` : scope;
  const name = `${label} ${resource ? shortName(resource) + place(resource) : whole}`;
  const isRepeated = beside.some((other) => other !== action && other.verb === action.verb);
  return { name, text: scope || isRepeated ? name : label };
}

export function Buttons({ actions }: { actions: Action[] }): JSX.Element | null {
  const { mode, open } = useContext(ActingContext);
  const place = usePlace();
  if (mode === "hidden" || actions.length === 0) return null;
  return (
    <div class="buttons">
      {actions.map((action) => {
        const { name, text } = wordsOf(action, actions, place);
        return (
          <button
            key={name}
            type="button"
            class={action.verb === "approve" || action.verb === "promote" ? "primary" : ""}
            aria-label={name}
            disabled={mode === "disabled"}
            onClick={() => open(action)}
          >
            {text}…
          </button>
        );
      })}
    </div>
  );
}
