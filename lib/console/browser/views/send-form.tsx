import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { EMPTY_DRAFT, FORMATS, drafts, mistakesIn, type Draft, type Field } from '../actions/draft';
import { attemptAt, attempts, sendDraft } from '../actions/send';
import type { Destination, Situation } from '../actions/send';
import { Button } from '../parts/button';
import { Text, nameOf, spell } from '../parts/text';
import { ValueDialog } from '../parts/value-dialog';
import { act, useIsRunning } from '../state/notices';

const PRIORITIES = Object.fromEntries([...'0123456789'].map((digit) => [digit, digit]));

const BODY_HINTS: Record<Draft['format'], string> = {
  json: 'Such as {"price": 101}.',
  text: 'It is sent as a JSON string.',
  utf8: 'It is sent as its bytes in UTF-8.',
  base64: 'It is sent as the bytes that it stands for.',
};

export function SendForm(props: { queue: Destination; initial?: Draft }): VNode {
  const { queue, initial = EMPTY_DRAFT } = props;
  const draft = drafts.use().get(queue.name) ?? initial;
  const change = (fields: Partial<Draft>): void => drafts.set(queue.name, { ...draft, ...fields });
  const [isChecked, setChecked] = useState(false);
  const [toAgree, setToAgree] = useState<Situation>();
  const title = `Send to ${queue.name}`;
  const isRunning = useIsRunning(title);
  attempts.use();
  const isSent = attemptAt(queue.name, draft)?.isDone;
  const mistakes = mistakesIn(draft);

  const send = (agreed?: Situation): void =>
    act(title, async (report) => setToAgree(await sendDraft(queue, draft, report, agreed)));
  const submit = (): void => {
    const [mistaken] = Object.keys(mistakes);
    setChecked(Boolean(mistaken));
    if (mistaken) document.getElementById(mistaken)?.focus();
    else if (!isSent) send();
  };
  // Enter alone sends nothing, since it is pressed by habit before the body is typed.
  const submitOnShortcut = (event: KeyboardEvent): void => {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) submit();
  };

  const controlOf = (name: Field | 'format'): object => ({
    id: name,
    value: draft[name],
    onInput: ({ target }: Event) => change({ [name]: (target as HTMLInputElement).value }),
  });
  const field = (name: Field, label: string, hint: string): VNode => {
    const mistake = isChecked ? mistakes[name] : undefined;
    const control = {
      ...controlOf(name),
      'aria-describedby': `${name}-hint`,
      'aria-invalid': Boolean(mistake),
      autocomplete: 'off',
      autocapitalize: 'off' as const,
      spellcheck: false,
    };
    return (
      <div class={`field ${name}-field`}>
        <label for={name}>{label}</label>
        {name === 'body' ? <textarea rows={5} {...control} /> : <input {...control} />}
        <p class={mistake ? 'aside reason' : 'aside'} id={`${name}-hint`}>
          <Text>{mistake ?? hint}</Text>
        </p>
      </div>
    );
  };
  const choice = (name: 'format' | 'priority', label: string, options: object): VNode => (
    <div class="field">
      <label for={name}>{label}</label>
      <select {...controlOf(name)}>
        {Object.entries(options).map(([value, text]) => (
          <option value={value}>{text}</option>
        ))}
      </select>
    </div>
  );

  return (
    <>
      <div class="send" role="form" aria-label={title} onKeyDown={submitOnShortcut}>
        {field('key', 'Key', keyHint(queue, draft))}
        {field('body', 'Body', BODY_HINTS[draft.format])}
        {choice('format', 'Format', FORMATS)}
        {choice('priority', 'Priority', PRIORITIES)}
        {field('headers', 'Headers', 'Optional. JSON, such as {"region": "eu"}.')}
        {field('group', 'Group', 'Optional. It keeps messages with no key in order.')}
        <div class="submit">
          <Button kind="primary" onClick={!isRunning && !isSent && submit}>
            {title}
          </Button>
          <Button onClick={isSent && (() => attempts.remove((_, name) => name === queue.name))}>
            Prepare a copy
          </Button>
          <p class="aside">{isSent ? 'This has been sent.' : 'Ctrl+Enter sends too.'}</p>
        </div>
        {draft.original?.deadLetterId && (
          <label class="check">
            <input
              type="checkbox"
              checked={!draft.keepsLetter}
              onChange={() => change({ keepsLetter: !draft.keepsLetter })}
            />
            <Text>{`Discard the dead letter ${nameOf(draft.original)} once this is sent`}</Text>
          </label>
        )}
      </div>
      {toAgree?.warning && (
        <ValueDialog
          title={toAgree.value ? `Replace the value of ${nameOf(toAgree.value)}?` : 'Send anyway?'}
          warning={toAgree.warning}
          value={toAgree.value}
          label={toAgree.value ? 'Replace' : 'Send'}
          onConfirm={(isForced) => send(isForced ? {} : toAgree)}
          onClose={() => setToAgree(undefined)}
        />
      )}
    </>
  );
}

function keyHint({ lastValue }: Destination, { key }: Draft): string {
  if (spell(key) !== key) return `It has characters that are hard to see: ${spell(key)}`;
  return lastValue ? 'If the key has a value, you are asked before it is replaced.' : 'Optional.';
}
