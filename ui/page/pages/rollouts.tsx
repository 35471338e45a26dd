import type { JSX } from "preact";
import { groupBy, isOver } from "../../../shared/api/core/vocabulary.ts";
import type { RolloutRow, RolloutsPage } from "../../protocol/pages.ts";
import { RolloutList } from "../parts/rollout-list.tsx";
import { Empty } from "../parts/text.tsx";

const SECTIONS = ["Unfinished", "Finished, and still holding paths", "Finished"] as const;

const sectionOf = (row: RolloutRow): string => SECTIONS[!isOver(row) ? 0 : row.holdsPaths ? 1 : 2];

export function Rollouts({ page: { rollouts } }: { page: RolloutsPage }): JSX.Element {
  const sections = groupBy(rollouts, sectionOf);
  return (
    <>
      <header>
        <h1>Rollouts</h1>
        <span class="muted">The newest first</span>
      </header>
      {SECTIONS.map((title) => {
        const own = sections.get(title);
        return (
          own && (
            <section key={title} aria-label={title}>
              <h2>
                {title} <span class="count">{own.length}</span>
              </h2>
              <RolloutList rollouts={own} />
            </section>
          )
        );
      })}
      {rollouts.length === 0 && (
        <Empty title="There has been no rollout">
          Apply a <code>RolloutStrategy</code>, and each later change goes through the fleet in its waves.
        </Empty>
      )}
    </>
  );
}
