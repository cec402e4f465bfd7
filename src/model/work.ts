/** What every long operation takes, so that a front can show progress and cancel it. */
export interface Work {
  signal?: AbortSignal;
  progress?: (message: string) => void;
}

const PROGRESS_MS = 1500;

/** For each turn of a loop that may be long. It throws once the work is cancelled, and now and then says how far it is. */
export function pacer({ signal, progress }: Work): (howFar: () => string) => void {
  let saidAt = Date.now();
  return (howFar) => {
    signal?.throwIfAborted();
    if (Date.now() - saidAt < PROGRESS_MS) return;
    saidAt = Date.now();
    progress?.(howFar());
  };
}

export const CONSENT_TOPICS = [
  'network',
  'capabilities',
  'host-variables',
  'image-download',
  'media-download',
  'local-commands',
] as const;

/** Something that a task wants and only the user can allow. */
export interface ConsentRequest {
  about: (typeof CONSENT_TOPICS)[number];
  /** A whole question, with sizes and names. */
  question: string;
}

export type AskConsent = (request: ConsentRequest) => Promise<boolean>;

/** Aborts as soon as one of those that are given does. */
export function anySignal(...signals: (AbortSignal | undefined)[]): AbortSignal {
  return AbortSignal.any(signals.filter((signal) => signal !== undefined));
}
