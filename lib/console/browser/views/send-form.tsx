import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { attempts, isAttemptAt } from '../actions/attempts';
import { EMPTY_DRAFT, FORMATS, drafts, mistakesIn, type Draft, type Field } from '../actions/draft';
import { planSend, type Destination } from '../actions/plan';
import { carryOut, type Plan } from '../actions/send';
import { Button } from '../parts/button';
import { Text, nameOf, spell } from '../parts/text';
import { ValueDialog } from '../parts/value-dialog';
import { act, isRunning, notices } from '../state/notices';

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
  const [toAgree, setToAgree] = useState<Plan>();
  const title = `Send to ${queue.name}`;
  const isSending = isRunning(notices.use().get(title));
  const mistakes = mistakesIn(draft);
  const [mistaken] = Object.keys(mistakes);
  const last = attempts.use().get(queue.name);
  const isSent = !mistaken && last?.state === 'done' && isAttemptAt(draft, last);
  const isMending = draft.original?.deadLetterId !== undefined;

  const submit = (): void => {
    setChecked(Boolean(mistaken));
    if (mistaken) document.getElementById(mistaken)?.focus();
    if (mistaken || isSent) return;
    act({ title }, async (report) => {
      const plan = await planSend(queue, draft);
      if (plan.warnings.length === 0) return carryOut(queue.name, plan, report);
      setToAgree(plan);
      throw new Error(`Not sent. ${plan.warnings.join(' ')}`);
    });
  };
  const agree = (plan: Plan, isForced: boolean): void => {
    const ifSequence = isForced ? undefined : plan.ifSequence;
    act({ title }, (report) => carryOut(queue.name, { ...plan, ifSequence }, report));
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
        <div class="purpose">
          <p>
            <Text>{purposeOf(draft)}</Text>
          </p>
          <Button onClick={() => drafts.set(queue.name, EMPTY_DRAFT)}>Start afresh</Button>
        </div>
        {field('key', 'Key', keyHint(queue, draft))}
        {field('body', 'Body', BODY_HINTS[draft.format])}
        {choice('format', 'Format', FORMATS)}
        {choice('priority', 'Priority', PRIORITIES)}
        {field('headers', 'Headers', 'Optional. JSON, such as {"region": "eu"}.')}
        {field('group', 'Group', 'Optional. It keeps messages with no key in order.')}
        <div class="submit">
          <Button onClick={isSent && (() => attempts.delete(queue.name))}>Prepare a copy</Button>
          <Button kind="primary" onClick={!isSending && !isSent && submit}>
            {isMending ? 'Send, and discard the letter' : title}
          </Button>
          <p class="aside">{isSent ? 'This has been sent.' : 'Ctrl+Enter sends too.'}</p>
        </div>
      </div>
      {toAgree && (
        <ValueDialog
          title={toAgree.value ? `Replace the value of ${nameOf(toAgree.value)}?` : 'Send anyway?'}
          warning={toAgree.warnings.join(' ')}
          value={toAgree.value}
          label={toAgree.value ? 'Replace' : 'Send'}
          onConfirm={(isForced) => agree(toAgree, isForced)}
          onClose={() => setToAgree(undefined)}
        />
      )}
    </>
  );
}

function purposeOf({ original }: Draft): string {
  if (!original) return 'A new message';
  const kind = original.deadLetterId === undefined ? 'value' : 'dead letter';
  return `Mending the ${kind} ${nameOf(original)}`;
}

function keyHint({ lastValue }: Destination, { key }: Draft): string {
  if (spell(key) !== key) return `It has characters that are hard to see: ${spell(key)}`;
  return lastValue
    ? 'You are asked before it replaces a value that you have not seen.'
    : 'Optional.';
}
