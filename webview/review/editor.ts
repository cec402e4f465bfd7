import { createContext } from 'preact';
import { useContext, useLayoutEffect, useRef } from 'preact/hooks';
import type { ReviewIntent } from '../../src/model/review-view.ts';

/** Sends an intent about the task that is shown. */
export const ActContext = createContext<(intent: ReviewIntent) => void>(() => {});

/** True from a save or a move until the editor answers. */
export const LeavingContext = createContext({ current: false });

export function useAct(): (intent: ReviewIntent) => void {
  return useContext(ActContext);
}

/** Single keys work outside text boxes. `Mod+Enter` works anywhere. */
export function useKeys(handlers: Record<string, (() => void) | undefined>, { whileLeaving = false } = {}): void {
  const leaving = useContext(LeavingContext);
  const latest = useRef(handlers);
  latest.current = handlers;
  useLayoutEffect(() => {
    const onKeyDown = (event: KeyboardEvent): void => {
      const [target] = event.composedPath();
      const typing = target instanceof Element && target.matches('textarea, select, input[type=text]');
      const modified = event.ctrlKey || event.metaKey;
      if (event.altKey || event.isComposing || (typing && !modified && event.key !== 'Escape')) return;
      const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
      const handler = latest.current[modified ? `Mod+${key}` : key];
      if (!handler || (leaving.current && !whileLeaving)) return;
      event.preventDefault();
      handler();
    };
    document.addEventListener('keydown', onKeyDown);
    return () => document.removeEventListener('keydown', onKeyDown);
  }, []);
}
