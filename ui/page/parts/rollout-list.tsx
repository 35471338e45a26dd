import type { JSX } from "preact";
import type { RolloutRow } from "../../protocol/fleet.ts";
import { rolloutAddress } from "../client/address.ts";
import { Badge } from "./badge.tsx";
import { Meter } from "./meter.tsx";
import { Ago, Prose } from "./text.tsx";

export const RolloutTitle = ({ rollout: { id, message, strategy, author } }: { rollout: RolloutRow }): JSX.Element => (
  <>
    <a href={rolloutAddress(id)}>{message || `Rollout ${id}`}</a>
    <span class="muted">{[message && id, `strategy ${strategy}`, `by ${author}`].filter(Boolean).join(" · ")}</span>
  </>
);

/** What a rollout that has stopped waits for is a sentence of its own. */
export const WaitingFor = ({ rollout: { phase, waitingFor } }: { rollout: RolloutRow }): JSX.Element => (
  <>
    {(phase === "Running" || phase === "Soaking") && <strong>Waiting: </strong>}
    <Prose text={waitingFor} />
  </>
);

function Item({ rollout }: { rollout: RolloutRow }): JSX.Element {
  const { phase, createdAt, waitingFor, done, total } = rollout;
  return (
    <li class="card">
      <div class="status">
        <Badge status={phase} />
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
        <Meter percent={(100 * done) / Math.max(total, 1)} />
        {done} of {total} done
      </div>
    </li>
  );
}

export const RolloutList = ({ rollouts }: { rollouts: RolloutRow[] }): JSX.Element => (
  <ul class="box">
    {rollouts.map((rollout) => (
      <Item key={rollout.id} rollout={rollout} />
    ))}
  </ul>
);
