import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Value } from '../api/calls';
import { Dialog } from './dialog';
import { BodyPreview, Text, Time } from './text';

interface ValueDialogProps {
  readonly title: string;
  readonly warning: string;
  /** The value that the action would destroy. */
  readonly value?: Value;
  readonly label: string;
  /** With `isForced`, the action is for whatever value the key has by then. */
  readonly onConfirm: (isForced: boolean) => void;
  readonly onClose: () => void;
}

/** Asks before a value is withdrawn or replaced. */
export function ValueDialog(props: ValueDialogProps): VNode {
  const { title, warning, value, label, onConfirm, onClose } = props;
  // A key that changes many times a second would otherwise refuse every action.
  const [isForced, setForced] = useState(false);
  return (
    <Dialog
      title={title}
      action={{ label, isDestructive: true, run: () => onConfirm(isForced) }}
      onClose={onClose}
    >
      <p>
        <Text>{warning}</Text>
      </p>
      {value && (
        <>
          <div class="quoted">
            <BodyPreview message={value} />
            <p class="aside">
              {value.state}, {value.version && `version ${value.version}, `}
              sent <Time at={value.sentAt} />
            </p>
          </div>
          <label class="check">
            <input type="checkbox" checked={isForced} onChange={() => setForced(!isForced)} />
            Even if the key has a newer value by then
          </label>
        </>
      )}
    </Dialog>
  );
}
