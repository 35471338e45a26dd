import type { JSX } from "preact";
import { showProgress } from "../../../shared/api/core/vocabulary.ts";
import type { RolloutRow } from "../../protocol/fleet.ts";
import { rolloutAddress } from "../client/address.ts";
import { inWords, type Look, LOOKS, Tag } from "./badge.tsx";
import { Meter } from "./meter.tsx";
import { Ago, Prose, useSome } from "./text.tsx";

export const RolloutTitle = ({ rollout: { id, message, strategy, author } }: { rollout: RolloutRow }): JSX.Element => (
  <>
    <a href={rolloutAddress(id)}>{message || `Rollout ${id}`}</a>
    <span class="muted">{[message && id, `strategy ${strategy}`, `by ${author}`].filter(Boolean).join(" · ")}</span>
  </>
);

/** A rollout that has ended with a failure, or with values left, does not look like one that got its way. */
export function outcomeOf({ phase, count: { done, all, failed, undo } }: RolloutRow): { look: Look; words: string } {
  const isEnded = phase === "Done" || phase === "Undone";
  if (isEnded && failed) return { look: LOOKS.Failed, words: `${phase}, ${failed} failed` };
  if (phase === "Undone" && undo?.partlyBack) return { look: LOOKS.PartlyBack, words: "Partly undone" };
  if (phase === "Done" && done < all) return { look: LOOKS.Skipped, words: `Done, ${all - done} skipped` };
  return { look: LOOKS[phase], words: inWords(phase) };
}

export function RolloutBadge({ rollout }: { rollout: RolloutRow }): JSX.Element {
  const { look, words } = outcomeOf(rollout);
  return <Tag look={look}>{words}</Tag>;
}

/** What a rollout that has stopped waits for is a sentence of its own. */
export const WaitingFor = ({ rollout: { phase, waitingFor } }: { rollout: RolloutRow }): JSX.Element => (
  <>
    {["Running", "Soaking", "Undoing"].includes(phase) && <strong>Waiting: </strong>}
    <Prose text={waitingFor} />
  </>
);

function Item({ rollout }: { rollout: RolloutRow }): JSX.Element {
  const { createdAt, waitingFor, count } = rollout;
  const [part, whole] = count.undo ? [count.undo.back, count.undo.reached] : [count.done, count.all];
  return (
    <li class="card">
      <div class="status">
        <RolloutBadge rollout={rollout} />
        <Ago time={createdAt} />
      </div>
      <div class="body">
        <div class="line subject">
          <RolloutTitle rollout={rollout} />
        </div>
        {waitingFor && (
          <p>
            <WaitingFor rollout={rollout} />
          </p>
        )}
      </div>
      <div class="done">
        <Meter percent={(100 * part) / Math.max(whole, 1)} />
        {showProgress(count)}
      </div>
    </li>
  );
}

export function RolloutList({ rollouts }: { rollouts: RolloutRow[] }): JSX.Element {
  const [shown, more] = useSome(rollouts, 20, 100);
  return (
    <div class="box">
      <ul>
        {shown.map((rollout) => (
          <Item key={rollout.id} rollout={rollout} />
        ))}
      </ul>
      {more}
    </div>
  );
}
