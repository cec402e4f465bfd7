import { useLayoutEffect } from 'preact/hooks';
import { changesFiles } from '../../src/model/outline.ts';
import type { Stepping } from './use-stepping.ts';

export const KEYS: [keys: string, does: string][] = [
  ['↓ ↑ or J K', 'Next and previous step'],
  ['Home End', 'First and last step'],
  ['→ ← or L H', 'Next and previous browser action'],
  ['E, Shift+E', 'Next and previous error'],
  ['D, Shift+D', 'Next and previous change to the files'],
  ['Space', 'Play and pause'],
  ['/', 'Search; Enter goes to the next match'],
  ['N', 'Write a note'],
];

/** Letters work anywhere outside a field. The keys that scroll or press are left to whatever has the focus. */
export function useKeys({ by, byAction, togglePlay }: Stepping, writeNote?: () => void): void {
  useLayoutEffect(() => {
    const search = (): void => {
      const field = document.querySelector<HTMLInputElement>('#search');
      field?.focus();
      field?.select();
    };
    const jump = (count: number, among: NonNullable<Parameters<typeof by>[1]>['among']) => () =>
      by(count, { wrap: true, among });
    const anywhere: Record<string, (() => void) | undefined> = {
      j: () => by(1),
      k: () => by(-1),
      l: () => byAction(1),
      h: () => byAction(-1),
      e: jump(1, ({ failed }) => failed),
      E: jump(-1, ({ failed }) => failed),
      d: jump(1, changesFiles),
      D: jump(-1, changesFiles),
      n: writeNote,
      '/': search,
    };
    const inTimeline: typeof anywhere = {
      ArrowDown: () => by(1),
      ArrowUp: () => by(-1),
      PageDown: () => by(20),
      PageUp: () => by(-20),
      End: () => by(Infinity),
      Home: () => by(-Infinity),
      ArrowRight: () => byAction(1),
      ArrowLeft: () => byAction(-1),
      ' ': togglePlay,
    };
    const onKeyDown = (event: KeyboardEvent): void => {
      const target = event.target as HTMLElement;
      const chord = event.ctrlKey || event.metaKey;
      const typing = target.matches('input:not([type=range]), textarea, select');
      const plain = anywhere[event.key] ?? (target.matches('body, #timeline') ? inTimeline[event.key] : undefined);
      const run = chord ? (event.key === 'f' && !event.shiftKey ? search : undefined) : typing ? undefined : plain;
      if (!run || event.altKey || target.closest('dialog') || event.defaultPrevented) return;
      event.preventDefault();
      run();
    };
    document.addEventListener('keydown', onKeyDown);
    return () => document.removeEventListener('keydown', onKeyDown);
  });
}
