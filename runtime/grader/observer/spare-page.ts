import { isDeepStrictEqual } from 'node:util';
import { BASE_URL } from '../run-folder.ts';
import type { Call, Params, Ref, RemoteObject, Reply, Unannounced, Wire } from './wire.ts';

/** What Playwright's `context` fixture asks for when nothing is configured. Any other request gets a context of its own. */
const USUAL_CONTEXT = {
  noDefaultViewport: false,
  viewport: { width: 1280, height: 720 },
  ignoreHTTPSErrors: false,
  javaScriptEnabled: true,
  bypassCSP: false,
  locale: 'en-US',
  offline: false,
  isMobile: false,
  hasTouch: false,
  colorScheme: 'light',
  reducedMotion: 'no-preference',
  forcedColors: 'none',
  acceptDownloads: 'accept',
  contrast: 'no-preference',
  baseURL: BASE_URL,
  locateOnlyVisible: false,
  serviceWorkers: 'allow',
  selectorEngines: [],
  testIdAttributeName: 'data-testid',
};

/** Calls on a context that leave a page made before them no different from one made after. */
const HARMLESS = new Set(['__waitInfo__', 'updateSubscription', 'setNetworkInterceptionPatterns']);

/** A blank context and page, opened before the first test asks. The client hears of each only when it is handed over. */
export class SparePage {
  private context?: Promise<Unannounced>;
  private page?: Promise<Unannounced>;
  private handedOver?: string;

  constructor(
    private readonly wire: Wire,
    private readonly browser: Ref,
  ) {}

  async open(): Promise<RemoteObject | undefined> {
    this.context = this.wire.askUnannounced(this.browser, 'newContext', 'context', USUAL_CONTEXT);
    this.page = this.context.then(({ result }) =>
      result ? this.wire.askUnannounced(result.context as Ref, 'newPage', 'page') : {},
    );
    return this.wire.find((await this.page).result?.page);
  }

  async newContext(call: Call): Promise<Reply> {
    const spare = call.guid === this.browser.guid ? this.context : undefined;
    if (spare) this.context = undefined;
    const usual = isDeepStrictEqual(JSON.parse(JSON.stringify(call.params)), USUAL_CONTEXT);
    const result = spare && (await this.handOver(spare, usual));
    if (result) this.handedOver = (result.context as Ref).guid;
    return result ? { result } : this.wire.exchange(call);
  }

  /** Takes the first call of consequence on the spare context, which decides whether the spare page will do. */
  firstUse(call: Call): Promise<Reply> | undefined {
    if (call.guid !== this.handedOver || HARMLESS.has(call.method) || !this.page) return undefined;
    this.handedOver = undefined;
    return this.handOver(this.page, call.method === 'newPage').then((result) =>
      result ? { result } : this.wire.exchange(call),
    );
  }

  private async handOver(spare: Promise<Unannounced>, fits: boolean): Promise<Params | undefined> {
    // Calls on a context can fail while one of its pages is opening or closing. So a spare that will not do just stays hidden.
    const [{ result, announcement }] = await Promise.all([spare, this.page]);
    if (fits && announcement) this.wire.fromServer(announcement);
    return fits ? result : undefined;
  }
}
