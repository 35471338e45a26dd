/** A rollout's waves from left to right, with a tile for each cluster. */
import type { JSX } from "preact";
import { shortName } from "../../../shared/spec/names.ts";
import { showDuration } from "../../../shared/spec/time.ts";
import type { WavePicture } from "../../protocol/pages.ts";
import { clusterAddress } from "../client/address.ts";
import { Icon, LOOKS } from "../parts/badge.tsx";
import { Meter } from "../parts/meter.tsx";
import { useNow, useSome } from "../parts/text.tsx";

/** Past this many, tiles have no room for names. */
const NAMED_TILES = 12;

function Soak({ from, until }: { from: number; until: number }): JSX.Element {
  const left = Math.max(0, until - useNow(1000));
  return (
    <div class="soak ink busy">
      <Meter percent={Math.max(0, 100 - (100 * left) / Math.max(until - from, 1))} />
      <span>
        <Icon shape="clock" /> {left > 0 ? `${showDuration(left)} of its soak left` : "Its soak is ending"}
      </span>
    </div>
  );
}

function Wave({ wave }: { wave: WavePicture }): JSX.Element {
  const { name, clusters, maxConcurrent, soak, soaking, needsApproval, isCurrent } = wave;
  const [shown, more] = useSome(clusters, 120, 500);
  const terms = [
    clusters.length > 0 ? `${maxConcurrent} at a time` : "No cluster",
    soak > 0 && `soaks ${showDuration(soak)}`,
    needsApproval && "needs approval",
  ];
  return (
    <li class="box wave" aria-current={isCurrent && "step"}>
      <div class="line">
        <h3 class="grow">
          {name} {isCurrent && <span class="count">now</span>}
        </h3>
        <span>
          {clusters.filter(({ phase }) => phase === "Done").length} of {clusters.length}
        </span>
      </div>
      <p class="muted">{terms.filter(Boolean).join(" · ")}</p>
      <div class="tiles">
        {shown.map(({ resource, phase }) => {
          const [[tone, shape], label] = [LOOKS[phase], `${shortName(resource)}: ${phase}`];
          return (
            <a key={resource} class={`badge ${tone}`} href={clusterAddress(resource)} title={label} aria-label={label}>
              <Icon shape={shape} />
              {clusters.length <= NAMED_TILES && shortName(resource)}
            </a>
          );
        })}
      </div>
      {more}
      {soaking && <Soak {...soaking} />}
    </li>
  );
}

export const Waves = ({ waves }: { waves: WavePicture[] }): JSX.Element => (
  <ol class="waves">
    {waves.map((wave) => (
      <Wave key={wave.name} wave={wave} />
    ))}
  </ol>
);
