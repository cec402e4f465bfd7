import type { Page } from 'playwright-core';
import type { PagePrompt } from '../../src/model/recorder.ts';
import { emit, type Stage } from './stage.ts';

const LARGEST = { width: 1920, height: 1920 };
const FIRST_FRAME_MS = 2000;

/** Sends the picture of one page at a time. */
export class Screen {
  page?: Page;
  readonly offline = new Set<Page>();
  /** Off once a person has the page. */
  following = false;
  private asked?: PagePrompt;
  private casts = 0;
  private switched: Promise<unknown> = Promise.resolve();

  constructor(private readonly stage: Stage) {
    stage.on('page', (page) => {
      page.on('framenavigated', () => this.report());
      page.on('close', () => (page === this.page ? this.show(stage.pages.at(-1)) : this.report()));
    });
  }

  /** Shows whichever page the test last opened or navigated. */
  follow(): void {
    this.stage.on('page', (page) =>
      page.on('framenavigated', () => this.following && page.url() !== 'about:blank' && this.show(page)),
    );
    this.following = true;
  }

  nameOf(page: Page): string {
    return this.stage.names.get(page) ?? `tab ${this.stage.pages.indexOf(page) + 1}`;
  }

  show(page: Page | undefined): void {
    const before = this.page;
    this.page = page;
    this.report();
    if (page === before) return;
    this.cast(page, before);
  }

  prompt(prompt: PagePrompt | undefined): void {
    this.asked = prompt;
    this.report();
  }

  /** An address within the app, without the origin, whose port changes from run to run. */
  shorten(url: string): string {
    return url.replace(new RegExp(`^${this.stage.baseUrl || 'http://localhost:\\d+'}(?=/)`), '');
  }

  report(): void {
    const { page } = this;
    if (!page) return;
    // The runner keeps a blank page ready for the next test.
    const used = this.stage.pages.filter(
      (each) => each === page || this.stage.names.has(each) || each.url() !== 'about:blank',
    );
    const names = used.map((each) => this.nameOf(each));
    const state = { shown: this.nameOf(page), url: this.shorten(page.url()), offline: this.offline.has(page) };
    emit({ type: 'pages', pages: { names, ...state, prompt: this.asked } });
  }

  /** On a busy machine a cast can start and send nothing, and a page at rest never paints again. So it starts anew. */
  private cast(page: Page | undefined, before: Page | undefined, patienceMs = FIRST_FRAME_MS): void {
    const turn = ++this.casts;
    let seen = false;
    const onFrame = (frame: { data: Buffer; viewportWidth: number; viewportHeight: number }): void => {
      seen = true;
      const viewport = { width: frame.viewportWidth, height: frame.viewportHeight };
      if (page === this.page) emit({ type: 'frame', frame: { jpeg: frame.data.toString('base64'), viewport } });
    };
    const check = (): void => {
      if (page && !seen && turn === this.casts) this.cast(page, page, 2 * patienceMs);
    };
    this.switched = this.switched
      .then(() => before?.screencast.stop().catch(() => {}))
      .then(() => page?.screencast.start({ onFrame, size: LARGEST, quality: 80, fps: 20 }).catch(() => {}))
      .then(() => setTimeout(check, patienceMs));
  }
}
