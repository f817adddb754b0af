import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { cancel } from '../actions/resolve';
import { listScheduled, type Scheduled } from '../api/calls';
import { AllDialog } from '../parts/all-dialog';
import { Button } from '../parts/button';
import { Dialog } from '../parts/dialog';
import { KeySearch } from '../parts/search';
import { Table, type Column } from '../parts/table';
import { BodyPreview, Time, nameOf, spell } from '../parts/text';
import { usePages, type LoadPage } from '../state/paging';
import type { Place } from '../state/place';

const EFFECT = 'What is cancelled is never delivered.';

const COLUMNS: Column<Scheduled>[] = [
  { title: 'Due', kind: 'state', cell: dueOf },
  { title: 'Message', kind: 'content', cell: (message) => <BodyPreview message={message} /> },
  { title: 'Sent', kind: 'time', cell: (message) => <Time at={message.sentAt} /> },
];

export function ScheduledMessages({ queue, place }: { queue: string; place: Place }): VNode {
  const { key } = place;
  const [toCancel, setToCancel] = useState<Scheduled | 'all'>();
  const load: LoadPage<Scheduled> = (query, signal) =>
    listScheduled({ name: queue, query: { ...query, key }, signal });
  const paged = usePages(place, load);
  const ofKey = key ? ` for the key ${spell(key)}` : '';
  const onClose = (): void => setToCancel(undefined);

  return (
    <>
      <div class="toolbar">
        <KeySearch place={place} label="Exact key" />
        <Button onClick={paged.hasAny && (() => setToCancel('all'))}>Cancel all</Button>
      </div>
      <Table
        label="Scheduled"
        paged={paged}
        idOf={({ scheduleId }) => scheduleId}
        keyTitle="Key or id"
        columns={COLUMNS}
        actions={{ Cancel: setToCancel }}
        empty={`Nothing is scheduled${ofKey}.`}
      />
      {toCancel === 'all' && (
        <AllDialog
          title={`Cancel all that is scheduled in ${queue}${ofKey}?`}
          noun="scheduled message"
          effectOn={() => EFFECT}
          label="Cancel them"
          dismiss="Keep them"
          load={load}
          onConfirm={(messages) => cancel(queue, messages)}
          onClose={onClose}
        />
      )}
      {toCancel && toCancel !== 'all' && (
        <Dialog
          title={`Cancel ${nameOf(toCancel)}?`}
          dismiss="Keep it"
          action={{ label: 'Cancel it', isDestructive: true, run: () => cancel(queue, [toCancel]) }}
          onClose={onClose}
        >
          {EFFECT}
        </Dialog>
      )}
    </>
  );
}

function dueOf({ deliverAt }: Scheduled): VNode {
  return (
    <>
      <Time at={deliverAt} />
      <p class="aside">{deliverAt}</p>
    </>
  );
}
