import type { ComponentChildren, VNode } from 'preact';

interface ButtonProps {
  readonly children: ComponentChildren;
  /** Without it, the button is shown as unavailable. */
  readonly onClick: (() => void) | false | undefined;
  readonly label?: string;
  readonly kind?: 'primary' | 'destructive' | 'key';
}

/** It is never `disabled`, since that would drop the focus. */
export function Button({ children, onClick, label, kind }: ButtonProps): VNode {
  return (
    <button
      type="button"
      class={kind}
      aria-label={label}
      aria-disabled={!onClick}
      onClick={() => onClick && onClick()}
    >
      {children}
    </button>
  );
}
