/** A rollout's waves from left to right, with a tile for each cluster. */
import type { JSX } from "preact";
import { shortName, showDuration, showProgress } from "../../../shared/api/core/vocabulary.ts";
import type { WavePicture } from "../../protocol/pages.ts";
import { clusterAddress } from "../client/address.ts";
import { Icon, inWords, LOOKS } from "../parts/badge.tsx";
import { Meter } from "../parts/meter.tsx";
import { Name, usePlace } from "../parts/names.tsx";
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
  const { name, clusters, maxConcurrent, soak, soaking, needsApproval, isCurrent, count } = wave;
  const place = usePlace();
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
        <span>{clusters.length > 0 && showProgress(count)}</span>
      </div>
      <p class="muted">{terms.filter(Boolean).join(" · ")}</p>
      <div class="tiles">
        {shown.map(({ resource, status }) => {
          const [[tone, shape], label] = [
            LOOKS[status],
            `${shortName(resource)}${place(resource)}: ${inWords(status)}`,
          ];
          return (
            <a key={resource} class={`badge ${tone}`} href={clusterAddress(resource)} title={label} aria-label={label}>
              <Icon shape={shape} />
              {clusters.length <= NAMED_TILES && (
                <span>
                  <Name resource={resource} />
                </span>
              )}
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
