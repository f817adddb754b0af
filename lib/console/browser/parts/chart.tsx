import type { VNode } from 'preact';
import type { Sample } from '../state/depths';
import { formatCount, roughDuration } from './format';

type Series = 'waiting' | 'inFlight';
type Samples = readonly Sample[];

const SHORTEST_SPAN_MS = 30_000;
/** Nothing is known of a longer gap, as when the tab was hidden, so the line breaks there. */
const LONGEST_GAP_MS = 30_000;
const SIZE = 100;

export function DepthChart({ samples }: { samples: Samples }): VNode {
  const top = topOf(samples);
  const span = roughDuration(spanOf(samples));
  const label = `Messages in SQS over the last ${span}, on a scale from 0 to ${formatCount(top)}`;
  return (
    <div class="chart" role="img" aria-label={label}>
      <div class="scale">
        {[top, top / 2, 0].map((mark) => (
          <span>{formatCount(mark)}</span>
        ))}
      </div>
      <Plot samples={samples} series={['waiting', 'inFlight']} />
      <div class="times">
        <span>{span} ago</span>
        <span>now</span>
      </div>
    </div>
  );
}

export function Plot({ samples, series }: { samples: Samples; series: Series[] }): VNode {
  const top = topOf(samples);
  const span = spanOf(samples);
  const end = samples.at(-1)?.at ?? 0;
  const x = ({ at }: Sample): string => (SIZE * (1 - (end - at) / span)).toFixed(2);
  const draw = (name: Series, run: Samples): VNode => {
    const points = run.map((sample) => `${x(sample)},${SIZE * (1 - sample[name] / top)}`);
    const floor = [run.at(-1), run[0]].map((sample) => `${sample && x(sample)},${SIZE}`);
    return (
      <g class={name}>
        <polygon points={[...points, ...floor].join(' ')} />
        <polyline points={points.join(' ')} />
        <path d={`M${points.at(-1)} h0`} />
      </g>
    );
  };
  return (
    <svg class="plot" viewBox={`0 0 ${SIZE} ${SIZE}`} preserveAspectRatio="none" aria-hidden="true">
      {series.flatMap((name) => unbrokenRuns(samples).map((run) => draw(name, run)))}
    </svg>
  );
}

function spanOf(samples: Samples): number {
  return Math.max(SHORTEST_SPAN_MS, (samples.at(-1)?.at ?? 0) - (samples[0]?.at ?? 0));
}

/** A round number, with a whole half, that no sample is above. */
function topOf(samples: Samples): number {
  const highest = Math.max(4, ...samples.flatMap(({ waiting, inFlight }) => [waiting, inFlight]));
  const step = 2 * 10 ** Math.floor(Math.log10(highest / 2));
  return Math.ceil(highest / step) * step;
}

function unbrokenRuns(samples: Samples): Sample[][] {
  const runs: Sample[][] = [];
  let previousAt = -Infinity;
  for (const sample of samples) {
    if (sample.at - previousAt > LONGEST_GAP_MS) runs.push([]);
    runs.at(-1)?.push(sample);
    previousAt = sample.at;
  }
  return runs;
}
