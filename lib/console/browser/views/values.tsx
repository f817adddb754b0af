import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { withdraw } from '../actions/withdraw';
import { listValues, type AnyMessage, type Queue, type Value } from '../api/calls';
import { formatCount } from '../parts/format';
import { KeySearch } from '../parts/search';
import { Table, type Column } from '../parts/table';
import { BodyPreview, Text, Time, spell } from '../parts/text';
import { ValueDialog } from '../parts/value-dialog';
import { usePages } from '../state/paging';
import { linkTo, type Place } from '../state/place';
import { useWatch } from '../state/watch';

interface ValuesProps {
  readonly queue: Queue;
  readonly place: Place;
  readonly onEdit: (message: AnyMessage) => void;
}

const STATES = new Map([
  ['waiting', 'Waiting'],
  ['in-flight', 'In flight'],
  ['retrying', 'Retrying'],
  ['retained', 'Retained'],
]);

export function Values({ queue, place, onEdit }: ValuesProps): VNode {
  const { name, maxAttempts } = queue;
  const { state = '', key: prefix } = place;
  const [toWithdraw, setToWithdraw] = useState<Value>();
  const paged = usePages(place, (query, signal) =>
    listValues({ name, query: { ...query, state, prefix }, signal }),
  );
  // A search by state reads through many keys, which is too dear to repeat at each change.
  useWatch(queue.watch && !state ? name : undefined, prefix, paged.hurry);

  const columns: Column<Value>[] = [
    { title: 'State', kind: 'state', cell: (value) => stateOf(value, maxAttempts) },
    { title: 'Value', kind: 'content', cell: contentOf },
    { title: 'Replaced', kind: 'number', cell: (value) => formatCount(value.replacedCount) },
    { title: 'Sent', kind: 'time', cell: (value) => <Time at={value.sentAt} /> },
  ];
  return (
    <>
      <div class="toolbar">
        <nav class="segments" aria-label="State">
          {[['', 'All'], ...STATES].map(([each, label]) => (
            <a
              href={linkTo({ queue: name, state: each, key: prefix })}
              aria-current={each === state}
            >
              {label}
            </a>
          ))}
        </nav>
        <KeySearch place={place} label="Key, or its start" />
      </div>
      <Table
        label="Values"
        paged={paged}
        idOf={({ key }) => key}
        keyTitle="Key"
        columns={columns}
        actions={{ Withdraw: setToWithdraw }}
        onEdit={onEdit}
        empty={emptyText(place)}
      />
      {toWithdraw && (
        <ValueDialog
          title={`Withdraw ${spell(toWithdraw.key)}?`}
          warning="This value is dropped for good."
          value={toWithdraw}
          label="Withdraw"
          onConfirm={(isForced) => withdraw(name, toWithdraw, isForced)}
          onClose={() => setToWithdraw(undefined)}
        />
      )}
    </>
  );
}

function stateOf({ state, attempt, retryAt }: Value, maxAttempts: number): VNode {
  const hasFailed = state === 'retrying' || (state === 'in-flight' && attempt > 1);
  return (
    <>
      <span class="badge" data-state={state}>
        {STATES.get(state) ?? state}
      </span>
      {hasFailed && (
        <p class="aside">
          attempt {attempt} of {maxAttempts}
          {state === 'retrying' && retryAt && (
            <>
              , {Date.parse(retryAt) > Date.now() ? 'next' : 'due'} <Time at={retryAt} />
            </>
          )}
        </p>
      )}
    </>
  );
}

/** The line for the error is always there, so that the row keeps its height. */
function contentOf(value: Value): VNode {
  return (
    <>
      <BodyPreview message={value} />
      <p class="preview reason">
        <Text>{value.lastError ?? ''}</Text>
      </p>
    </>
  );
}

function emptyText({ state, key }: Place): string {
  const subject = key ? `No key that starts with ${spell(key)}` : 'No key';
  if (state) return `${subject} is ${state.replace('-', ' ')}.`;
  return `${subject} has a value. A value goes when it is acked, withdrawn, expired or dead-lettered.`;
}
