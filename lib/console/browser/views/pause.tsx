import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { pauseOrResume, type Queue } from '../api/calls';
import { Button } from '../parts/button';
import { Dialog } from '../parts/dialog';
import { act } from '../state/notices';

const VERBS = {
  pause: {
    label: 'Pause',
    effect: 'No consumer gets a message until you resume. Sends go on, and go on replacing.',
    outcome: 'Paused.',
  },
  resume: { label: 'Resume', effect: 'Consumers get messages again.', outcome: 'Resumed.' },
};

type Verb = keyof typeof VERBS;

export function PauseButton({ queue: { name, paused } }: { queue: Queue }): VNode {
  // The question is kept, since someone else may pause or resume while it is open.
  const [asked, setAsked] = useState<Verb>();
  const offered = paused ? 'resume' : 'pause';
  const run = (verb: Verb): void =>
    act({ title: `${VERBS[verb].label} ${name}` }, async (report) => {
      await pauseOrResume(verb, name);
      report(VERBS[verb].outcome);
    });
  return (
    <div class="pause">
      <Button label={`${VERBS[offered].label} ${name}`} onClick={() => setAsked(offered)}>
        {VERBS[offered].label}
      </Button>
      {asked && (
        <Dialog
          title={`${VERBS[asked].label} ${name}?`}
          action={{ label: VERBS[asked].label, run: () => run(asked) }}
          onClose={() => setAsked(undefined)}
        >
          {VERBS[asked].effect}
        </Dialog>
      )}
    </div>
  );
}
