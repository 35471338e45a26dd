import type { JSX } from "preact";
import type { RolloutsPage } from "../../protocol/pages.ts";
import { RolloutList } from "../parts/rollout-list.tsx";
import { Empty } from "../parts/text.tsx";

export const Rollouts = ({ page: { rollouts } }: { page: RolloutsPage }): JSX.Element => (
  <>
    <header>
      <h1>Rollouts</h1>
      <span class="muted">The newest first</span>
    </header>
    {rollouts.length > 0 ? (
      <RolloutList rollouts={rollouts} />
    ) : (
      <Empty title="There has been no rollout">
        Apply a <code>RolloutStrategy</code>, and each later change goes through the fleet in its waves.
      </Empty>
    )}
  </>
);
