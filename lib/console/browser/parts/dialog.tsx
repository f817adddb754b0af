import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Button } from './button';
import { Text } from './text';

export interface DialogAction {
  readonly label: string;
  readonly isDestructive?: boolean;
  /** Closes the dialog too. Without it, the action is not available yet. */
  readonly run?: () => void;
}

interface DialogProps {
  readonly title: string;
  readonly children: ComponentChildren;
  readonly dismiss?: string;
  readonly action?: DialogAction;
  readonly onClose: () => void;
}

/** The browser keeps the focus inside, closes it on Escape, and gives the focus back. */
export function Dialog(props: DialogProps): VNode {
  const { title, children, dismiss = 'Cancel', action, onClose } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = (): void => dialog.current?.close();
  const act = (): void => {
    close();
    action?.run?.();
  };
  return (
    <dialog ref={dialog} aria-labelledby="dialog-title" onClose={onClose}>
      <h2 id="dialog-title">
        <Text>{title}</Text>
      </h2>
      <div class="content" tabIndex={0}>
        {children}
      </div>
      <div class="actions">
        <button autofocus onClick={close}>
          {dismiss}
        </button>
        {action && (
          <Button
            kind={action.isDestructive ? 'destructive' : 'primary'}
            onClick={action.run && act}
          >
            {action.label}
          </Button>
        )}
      </div>
    </dialog>
  );
}
