import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { byteSize } from '../../model/text-page.ts';
import type { Work } from '../../model/work.ts';

/** One line of what the engine streams during a pull, a push, an import or a build. */
export interface EngineEvent {
  id?: string;
  status?: string;
  stream?: string;
  error?: string;
  progressDetail?: { current?: number; total?: number };
  aux?: { Digest?: string };
}

/** Follows the stream to its end, and gives the error that it reported, if any. */
export async function follow(
  response: NodeJS.ReadableStream,
  { signal }: Work,
  onEvent: (event: EngineEvent) => void,
): Promise<string | undefined> {
  const input = response as Readable;
  // The engine stops the work when the connection closes.
  const cancel = (): void => void input.destroy(new Error('cancelled'));
  signal?.addEventListener('abort', cancel);
  try {
    signal?.throwIfAborted();
    for await (const line of createInterface({ input })) {
      const event = JSON.parse(line.trim() || '{}') as EngineEvent;
      if (event.error) return event.error;
      onEvent(event);
    }
    return undefined;
  } finally {
    signal?.removeEventListener('abort', cancel);
    input.destroy();
    signal?.throwIfAborted();
  }
}

/** Sums the layers of a pull or a push into one line of progress. */
export function transferReporter(doing: string, work: Work, knownTotal?: number): (event: EngineEvent) => void {
  const layers = new Map<string, { current: number; total: number }>();
  let last = '';
  return ({ id = '', status, progressDetail: { current = 0, total = 0 } = {} }) => {
    const layer = layers.get(id);
    if (status === 'Downloading' || status === 'Pushing') layers.set(id, { current, total: Math.max(current, total) });
    else if (layer) layer.current = layer.total;
    const sum = (field: 'current' | 'total'): number => [...layers.values()].reduce((all, one) => all + one[field], 0);
    const whole = Math.max(knownTotal ?? 0, sum('total'));
    const line = whole > 0 ? `${doing}: ${Math.floor((100 * sum('current')) / whole)}% of ${byteSize(whole)}` : doing;
    if (line !== last) work.progress?.((last = line));
  };
}
