import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { LABELS, resolve, type Verb } from '../actions/resolve';
import { listDeadLetters, type AnyMessage, type DeadLetter } from '../api/calls';
import { AllDialog } from '../parts/all-dialog';
import { Button } from '../parts/button';
import { Dialog } from '../parts/dialog';
import { formatCount, plural } from '../parts/format';
import { Table, type Column } from '../parts/table';
import { BodyPreview, Text, Time, nameOf } from '../parts/text';
import { usePages, type LoadPage } from '../state/paging';
import type { Place } from '../state/place';

interface DeadLettersProps {
  readonly queue: string;
  readonly place: Place;
  readonly onEdit: (message: AnyMessage) => void;
}

const FINAL = 'This cannot be undone.';
const SUPERSEDED = 'Its key has changed since, so a redrive drops it for good.';

const CAUSES: Record<string, string> = {
  rejected: 'Rejected',
  max_attempts: 'Out of attempts',
  expired: 'Expired',
  foreign: 'Sent straight to SQS',
  body_lost: 'Large body lost',
  invalid_event: 'Invalid event',
};

const COLUMNS: Column<DeadLetter>[] = [
  { title: 'Cause', kind: 'state', cell: causeOf },
  { title: 'Message and reason', kind: 'content', cell: contentOf },
  { title: 'Died', kind: 'time', cell: (letter) => <Time at={letter.deadAt} /> },
];

export function DeadLetters({ queue, place, onEdit }: DeadLettersProps): VNode {
  /** With no letter, the question is about all of them. */
  const [asked, setAsked] = useState<{ verb: Verb; letter?: DeadLetter }>();
  const load: LoadPage<DeadLetter> = (query, signal) =>
    listDeadLetters({ name: queue, query, signal });
  const paged = usePages(place, load);

  const redrive = (letter: DeadLetter): void =>
    letter.superseded ? setAsked({ verb: 'redrive', letter }) : resolve('redrive', queue, [letter]);

  const question = (verb: Verb, letter?: DeadLetter): VNode => {
    const label = LABELS[verb];
    const onClose = (): void => setAsked(undefined);
    return letter ? (
      <Dialog
        title={`${label} ${nameOf(letter)}?`}
        action={{ label, isDestructive: true, run: () => resolve(verb, queue, [letter]) }}
        onClose={onClose}
      >
        {verb === 'redrive' ? SUPERSEDED : FINAL}
      </Dialog>
    ) : (
      <AllDialog
        title={`${label} all dead letters of ${queue}?`}
        noun="dead letter"
        effectOn={verb === 'redrive' ? redriveEffect : () => FINAL}
        label={label}
        load={load}
        onConfirm={(letters) => resolve(verb, queue, letters)}
        onClose={onClose}
      />
    );
  };

  return (
    <>
      <div class="toolbar">
        <p class="muted">Mend the cause, then redrive. A redrive never replaces a newer value.</p>
        <div class="actions">
          <Button onClick={paged.hasAny && (() => setAsked({ verb: 'redrive' }))}>
            Redrive all
          </Button>
          <Button onClick={paged.hasAny && (() => setAsked({ verb: 'discard' }))}>
            Discard all
          </Button>
        </div>
      </div>
      <Table
        label="Dead letters"
        paged={paged}
        idOf={({ deadLetterId }) => deadLetterId}
        keyTitle="Key or id"
        columns={COLUMNS}
        actions={{ Redrive: redrive, Discard: (letter) => setAsked({ verb: 'discard', letter }) }}
        onEdit={onEdit}
        empty="There are no dead letters."
      />
      {asked && question(asked.verb, asked.letter)}
    </>
  );
}

function redriveEffect(letters: readonly DeadLetter[]): string {
  const doomed = formatCount(letters.filter(({ superseded }) => superseded).length);
  return `Each goes back in line, unless its key has changed. For that reason, ${doomed} will be dropped for good.`;
}

function causeOf({ cause, attempts, superseded }: DeadLetter): VNode {
  return (
    <>
      <span class="badge" data-state="dead">
        {CAUSES[cause] ?? cause}
      </span>
      <p class="aside">
        after {plural(attempts, 'attempt')}
        {superseded && '; key has changed'}
      </p>
    </>
  );
}

function contentOf(letter: DeadLetter): VNode {
  return (
    <>
      <BodyPreview message={letter} />
      <p class="reason">
        <Text>{letter.reason}</Text>
      </p>
    </>
  );
}
