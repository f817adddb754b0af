import type { VNode } from 'preact';
import type { AnyMessage } from '../api/calls';
import { base64ToText } from './bytes';
import { Dialog } from './dialog';
import { indentJson, plural } from './format';
import { Text, spell } from './text';

interface DetailsProps {
  readonly message: AnyMessage;
  readonly onEdit?: (message: AnyMessage) => void;
  readonly onClose: () => void;
}

/** All of one message, as it was when it was opened. */
export function Details({ message, onEdit, onClose }: DetailsProps): VNode {
  const { key, body, bodyBase64, largeBody, headers = '{}' } = message;
  const facts = {
    State: message.state,
    'Last error': message.lastError,
    'Next attempt': message.retryAt,
    Reason: message.reason,
    Attempts: message.attempt ?? message.attempts,
    'Values replaced': message.replacedCount,
    Id: message.id,
    Group: message.group,
    Priority: message.priority,
    Sequence: message.sequence,
    Version: message.version,
    Sent: message.sentAt,
    Due: message.deliverAt,
    Expires: message.expiresAt,
    Died: message.deadAt,
    'Large body': largeBody && `${plural(largeBody.bytes, 'byte')} of ${largeBody.contentType}`,
    'SHA-256': largeBody?.sha256,
  };
  const blocks = {
    Headers: headers === '{}' ? undefined : indentJson(headers),
    Body: body && indentJson(body),
    'Body, as text': bodyBase64 && base64ToText(bodyBase64),
    'Body, as base64': bodyBase64,
  };
  // The page cannot reach S3, so the form would send a large body as an empty one.
  const isEditable = onEdit && !largeBody;
  return (
    <Dialog
      title={key === undefined ? 'A message with no key' : spell(key)}
      dismiss="Close"
      action={isEditable ? { label: 'Edit and send', run: () => onEdit(message) } : undefined}
      onClose={onClose}
    >
      <dl>
        {termsOf(facts)}
        {termsOf(blocks, 'block')}
      </dl>
      {largeBody && (
        <p>
          <a class="link" href={largeBody.url} target="_blank" rel="noreferrer">
            Download the body
          </a>
          . To send a mended one, use <code>lastq send</code>.
        </p>
      )}
    </Dialog>
  );
}

function termsOf(terms: Record<string, string | number | undefined>, kind?: string): VNode[] {
  const given = Object.entries(terms).filter(([, text]) => text !== undefined);
  return given.map(([term, text]) => (
    <div class={kind}>
      <dt>{term}</dt>
      <dd>
        <Text>{String(text)}</Text>
      </dd>
    </div>
  ));
}
