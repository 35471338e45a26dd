/** One thing that needs a person. */
import type { JSX } from "preact";
import type { Card, NeedKind } from "../../protocol/pages.ts";
import { inWords, LOOKS, type Status, Tag } from "./badge.tsx";
import { Buttons } from "./buttons.tsx";
import { RolloutTitle } from "./rollout-list.tsx";
import { Steps } from "./steps.tsx";
import { Ago, placeOf, Prose, ResourceLink, useSome } from "./text.tsx";

const STATUSES: Record<NeedKind, Status> = {
  approval: "AwaitingApproval",
  rollout: "Halted",
  stall: "Stalled",
  finding: "high",
  pause: "Paused",
  drift: "Drifted",
};

function statusOf({ kind, title, severity }: Card): Status {
  if (kind === "rollout" && title in LOOKS) return title as Status;
  return severity ?? STATUSES[kind];
}

function Subject({ card: { resources, rollout } }: { card: Card }): JSX.Element {
  const [shown, more] = useSome(resources, 4, 50);
  if (rollout) return <RolloutTitle rollout={rollout} />;
  return (
    <>
      {shown.map((resource) => (
        <ResourceLink key={resource} resource={resource} />
      ))}
      {more}
    </>
  );
}

function CardItem({ card }: { card: Card }): JSX.Element {
  const { title, cause, remedy, resources, rollout, since, steps = [], actions } = card;
  const status = statusOf(card);
  const places = new Set(rollout ? [] : resources.map(placeOf));
  const facts = [title !== status && title, places.size === 1 && [...places][0]].filter(Boolean);
  return (
    <li class="card">
      <div class="status">
        <Tag look={LOOKS[status]}>{inWords(status)}</Tag>
        {since !== undefined && <Ago time={since} />}
      </div>
      <div class="body">
        <div class="line subject">
          <Subject card={card} />
          <span class="muted">{facts.join(" · ")}</span>
        </div>
        <p>
          <Prose text={cause} />
        </p>
        <Steps steps={steps} first={3} />
        <p class="muted">
          <strong>To do:</strong> <Prose text={remedy} />
        </p>
      </div>
      <Buttons actions={actions} />
    </li>
  );
}

export function Cards({ cards }: { cards: Card[] }): JSX.Element {
  const [shown, more] = useSome(cards, 10, 50);
  return (
    <div class="box">
      <ul>
        {shown.map((card) => (
          <CardItem key={[card.kind, card.rollout?.id, card.resources[0], card.cause].join()} card={card} />
        ))}
      </ul>
      {more}
    </div>
  );
}
