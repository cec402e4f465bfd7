import type { BrowserAction } from '../../../src/model/browser.ts';
import { cutMiddle } from '../../../src/model/wording.ts';
import {
  ancestor,
  evaluated,
  evaluation,
  isGone,
  type Params,
  type Ref,
  type RemoteObject,
  type Wire,
} from './wire.ts';

const MAX_STATE_CHARACTERS = 200_000;
const MAX_MESSAGE_CHARACTERS = 2000;
const MAX_MESSAGES = 50;

export interface Sight {
  url: string;
  state: string;
  picture?: string;
}

/** What only helps a program to point at elements, and would make equal states differ. */
function plainState(snapshot: string): string {
  return snapshot
    .split('\n')
    .map((line) =>
      line.replace(/( \[active\])?( \[[^\]]+\])*? \[ref=\w+\]/, (all) => all.replace(/ \[(active|ref=\w+)\]/g, '')),
    )
    .join('\n');
}

/** One tab: how it looks, and what it has logged since it was last reported. */
export class WatchedPage {
  readonly context?: RemoteObject;
  readonly mainFrame: Ref;
  url: string;
  viewport: BrowserAction['viewport'];
  console: BrowserAction['console'] = [];
  requests: BrowserAction['requests'] = [];
  private last = '';
  private hasAiMode = false;
  private session?: Promise<{ session: Ref } | undefined>;

  constructor(
    private readonly wire: Wire,
    readonly object: RemoteObject,
  ) {
    this.context = ancestor(object, 'BrowserContext');
    this.mainFrame = object.initializer.mainFrame as Ref;
    this.url = (wire.find(this.mainFrame)?.initializer.url as string | undefined) || 'about:blank';
    this.viewport = object.initializer.viewportSize as BrowserAction['viewport'];
  }

  get closed(): boolean {
    return isGone(this.object);
  }

  get frames(): RemoteObject[] {
    const all = [...this.wire.objects.values()];
    return all.filter((object) => object.type === 'Frame' && ancestor(object, 'Page') === this.object);
  }

  async look(): Promise<Sight> {
    if (this.closed) return { url: this.url, state: this.last };
    const [snapshot, picture] = await Promise.all([this.snapshot(), this.picture()]);
    if (snapshot !== undefined) this.last = cutMiddle(plainState(snapshot), MAX_STATE_CHARACTERS);
    const hung = snapshot === undefined && !this.closed;
    return { url: this.url, state: hung ? '- text: (the page does not respond)' : this.last, picture };
  }

  async passwords(): Promise<string[]> {
    const read = evaluation((inputs: HTMLInputElement[]) => JSON.stringify(inputs.map((input) => input.value)));
    const params = { selector: 'input[type=password]', ...read };
    const results = await Promise.all(this.frames.map((frame) => this.wire.ask(frame, 'evalOnSelectorAll', params)));
    return results.flatMap((result) => evaluated<string[]>(result) ?? []);
  }

  log(level: string, text: string): void {
    if (this.console.length < MAX_MESSAGES) this.console.push({ level, text: cutMiddle(text, MAX_MESSAGE_CHARACTERS) });
  }

  requested(request: Params, outcome: { status?: number; failure?: string }): void {
    const url = cutMiddle(String(request.url), MAX_MESSAGE_CHARACTERS);
    if (this.requests.length < MAX_MESSAGES) this.requests.push({ method: String(request.method), url, ...outcome });
  }

  /** The `ai` mode is the one that enters frames and keeps clickable divs. */
  private async snapshot(): Promise<string | undefined> {
    // Up to Playwright 1.58 it is a call of its own, which later versions refuse at once.
    type Old = { full?: string; snapshot?: string };
    const old = this.hasAiMode ? undefined : await this.wire.ask<Old>(this.object, 'snapshotForAI');
    if (old) return old.full ?? old.snapshot;
    const result = await this.wire.ask<{ snapshot: string }>(this.mainFrame, 'ariaSnapshot', { mode: 'ai' });
    this.hasAiMode ||= result !== undefined;
    return result?.snapshot;
  }

  /** Playwright's own screenshot waits for fonts and restyles the page, which is slower and can be seen by the app. */
  private async picture(): Promise<string | undefined> {
    if (!this.context) return undefined;
    this.session ??= this.wire.ask(this.context, 'newCDPSession', { page: { guid: this.object.guid } });
    const session = (await this.session)?.session;
    const params = {
      method: 'Page.captureScreenshot',
      params: { format: 'jpeg', quality: 70, optimizeForSpeed: true },
    };
    return session && (await this.wire.ask<{ result: { data: string } }>(session, 'send', params))?.result.data;
  }
}
