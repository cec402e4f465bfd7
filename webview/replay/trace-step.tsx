import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { BrowserActionView } from '../steps/browser.tsx';
import { Callout } from '../steps/parts.tsx';
import { Filmstrip } from '../steps/pictures.tsx';
import { useLoaded } from '../steps/source.ts';
import { useReplay } from './host.ts';

/** An action of a trace that was opened on its own. It shows at once, and its state follows. */
export function TraceStep({ index }: { index: number }): JSX.Element | null {
  const { ask, place, move, goTo } = useReplay();
  const actions = useLoaded(() => ask({ ask: 'runs', blob: 'trace' }), []).value?.[0]?.actions;
  const listed = actions?.[index];
  const before = actions?.slice(0, index).findLastIndex(({ page }) => page === listed?.page) ?? -1;
  const { value: states, error } = useLoaded(
    () =>
      actions &&
      Promise.all([ask({ ask: 'state', index }), before < 0 ? undefined : ask({ ask: 'state', index: before })]),
    [actions, index],
  );
  const action = useMemo(() => listed && { ...listed, ...states?.[0] }, [listed, states]);
  if (!actions || !action) return null;
  const previous = actions[before];
  return (
    <>
      {actions.some(({ screenshot }) => screenshot) && (
        <Filmstrip actions={actions} selected={index} onSelect={goTo} first={0} />
      )}
      {error && <Callout tone="fail">{error}</Callout>}
      <BrowserActionView
        action={action}
        previous={previous && { ...previous, ...states?.[1] }}
        pending={!states && !error}
        loadDom={() => ask({ ask: 'dom', traces: [], callId: action.callId ?? '' })}
        tab={place.tab}
        onTab={(tab) => move({ tab })}
      />
    </>
  );
}
