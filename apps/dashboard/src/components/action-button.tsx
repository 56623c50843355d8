import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '#api/errors';
import { ErrorMessage, focusSection } from './section.js';

interface Props {
  run: () => Promise<unknown>;
  /** A question to confirm first, for an action that cannot be undone. */
  question?: string;
  /** Makes this the submit button, so that Enter in a field of its form presses it. */
  submits?: boolean;
  class?: string;
  children: ComponentChildren;
}

/** A button that sends a request, ignores presses until it is answered, and shows the error if it fails. */
export function ActionButton({ run, question, submits, class: className = '', children }: Props): VNode {
  const [state, setState] = useState<'idle' | 'asking' | 'busy'>('idle');
  const [error, setError] = useState<string>();
  const [trigger, noButton] = [useRef<HTMLButtonElement>(null), useRef<HTMLButtonElement>(null)];
  useLayoutEffect(() => noButton.current?.focus(), [state]);

  const decline = (): void => {
    setState('idle');
    trigger.current?.focus();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key !== 'Escape') return;
    event.stopPropagation();
    decline();
  };
  const act = (): void => {
    if (question) focusSection(trigger.current);
    setState('busy');
    setError(undefined);
    run()
      .catch((failure: unknown) => setError(messageOf(failure)))
      .finally(() => setState('idle'));
  };
  // Presses are ignored here because a button with the `disabled` attribute would lose the keyboard focus.
  const press = (): void => {
    if (state === 'idle' && question) setState('asking');
    else if (state === 'idle') act();
  };
  return (
    <>
      <button
        ref={trigger}
        type={submits ? 'submit' : 'button'}
        class={className}
        aria-disabled={state !== 'idle'}
        onClick={press}
      >
        {children}
      </button>
      {state === 'asking' && (
        <div class="question" role="alertdialog" aria-label={question} onKeyDown={onKeyDown}>
          <p>{question}</p>
          <button type="button" class="danger" onClick={act}>
            Yes
          </button>
          <button type="button" ref={noButton} onClick={decline}>
            No
          </button>
        </div>
      )}
      <ErrorMessage error={error} />
    </>
  );
}
