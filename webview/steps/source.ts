import { createContext } from 'preact';
import { useContext, useLayoutEffect, useMemo, useState } from 'preact/hooks';
import type { BrowserAction, BrowserRun } from '../../src/model/browser.ts';
import { messageOf } from '../../src/model/errors.ts';
import type { TextPage } from '../../src/model/text-page.ts';
import type { BlobId } from '../../src/model/text.ts';

/** Where the components get what a step only refers to. They leave out whatever a source cannot give. */
export interface StepSource {
  /** A URL that the page may load. */
  imageUrl(blob: BlobId, mediaType?: string): Promise<string>;
  /** With no offset, the source chooses where to start. */
  text?(blob: BlobId, offset?: number): Promise<TextPage>;
  /** Pages that came with the step, and need not be asked for. */
  firstPages?: Record<BlobId, TextPage>;
  runs?(blob: BlobId): Promise<BrowserRun[]>;
  /** The page after an action, as HTML that holds its own styles and images. */
  dom?(run: BrowserRun, action: BrowserAction): Promise<string | undefined>;
  /** Opens a long text in the editor. */
  openText?(blob: BlobId): void;
}

export const StepSourceContext = createContext<StepSource>({
  imageUrl: () => Promise.reject(new Error('This view shows no images.')),
});

export function useSource(): StepSource {
  return useContext(StepSourceContext);
}

export interface Loaded<Value> {
  value?: Value;
  error?: string;
  loading: boolean;
}

/** Loads again when an input changes. An answer to earlier inputs is never given, but with `keep`, which avoids a flash. */
export function useLoaded<Value>(
  load: () => Promise<Value> | undefined,
  inputs: unknown[],
  { keep = false } = {},
): Loaded<Value> {
  // Asked during the render, so that the answer is on its way while the browser lays the page out.
  const asked = useMemo(load, inputs);
  const [result, setResult] = useState<{ asked: unknown; value?: Value; error?: string }>();
  useLayoutEffect(() => {
    let wanted = true;
    if (!asked && keep) setResult(undefined);
    asked?.then(
      (value) => wanted && setResult({ asked, value }),
      (error: unknown) => wanted && setResult({ asked, error: messageOf(error) }),
    );
    return () => void (wanted = false);
  }, [asked]);
  if (!asked) return { loading: false };
  const loading = result?.asked !== asked;
  return loading && !keep ? { loading } : { value: result?.value, error: result?.error, loading };
}
