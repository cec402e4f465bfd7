import { imageTypeOf } from '../host/image-type.ts';
import type { Box } from '../model/browser.ts';
import { kept } from './kept.ts';
import type { PageReader } from './page-reader.ts';
import { readTimeline, type Timeline } from './read-timeline.ts';
import type { Entry, TraceAction } from './timeline.ts';

export type { TraceAction };

export interface TraceOptions {
  /** Keep only what an attempter may see: no locators, titles or Playwright's messages, and no password anywhere. */
  attempterSafe?: boolean;
  /** The user's setting for Chromium's path, or `false` to start no browser. */
  chromium?: string | false;
}

/** `state`: the last record before the page's next action. `action`: as the action's input began. */
export type When = 'state' | 'action';

export interface Screenshot {
  bytes: Buffer;
  mime: string;
}

const POINT_BOX_PIXELS = 16;

/** One test's actions in the browser. All but the list itself is worked out when asked for. */
export class Trace {
  readonly title?: string;
  readonly actions: TraceAction[];
  /** Sentences on what could not be read. Asking for states can add to them. */
  readonly missing: string[];
  private readonly states = new Map<number, Promise<string>>();
  private reader?: Promise<PageReader>;

  constructor(
    private readonly timeline: Timeline,
    private readonly options: TraceOptions,
  ) {
    this.title = timeline.title;
    this.actions = timeline.entries.map(({ action }) => action);
    this.missing = timeline.missing;
  }

  /** -1 if no action has this id. */
  indexOf(callId: string): number {
    return this.actions.findIndex((action) => action.callId === callId);
  }

  async state(index: number): Promise<string> {
    const { moment, pointer } = this.entry(index);
    return moment ? kept(this.states, index, async () => (await this.pages()).state(moment, pointer)) : '';
  }

  /** The page as one document, with no script and no need of a network, for a sandboxed frame. */
  async html(index: number, when: When = 'state'): Promise<string | undefined> {
    const { moment, call } = this.entry(index);
    const wanted = when === 'state' ? moment : (call.moments.action ?? call.moments.before);
    return wanted && (await this.pages()).html(wanted);
  }

  hasScreenshot(index: number): boolean {
    return this.entry(index).pictures.state !== undefined;
  }

  async screenshot(index: number, when: When = 'state'): Promise<Screenshot | undefined> {
    const { pictures, recording } = this.entry(index);
    const file = pictures[when]?.file;
    const bytes =
      file && (await recording.files.read(file).catch(() => this.noteMissing('Some screenshots are lost.')));
    if (!bytes) return undefined;
    return { bytes, mime: imageTypeOf(bytes) ?? 'image/jpeg' };
  }

  /** Where the action landed. Older formats record a point at most, so the box comes from the rebuilt page. */
  async target(index: number): Promise<Box | undefined> {
    const { call, target } = this.entry(index);
    if (call.box) return call.box;
    const { point } = call;
    const box = target?.inMainFrame ? await (await this.pages()).box(target.moment, call.id) : undefined;
    if (!point) return box?.width ? box : undefined;
    const holdsPoint =
      box && point.x >= box.x && point.x <= box.x + box.width && point.y >= box.y && point.y <= box.y + box.height;
    const half = POINT_BOX_PIXELS / 2;
    return holdsPoint ? box : { x: point.x - half, y: point.y - half, width: 2 * half, height: 2 * half };
  }

  /** Ends the browser that states may have started. */
  async close(): Promise<void> {
    await (await this.reader)?.close();
  }

  private entry(index: number): Entry {
    const entry = this.timeline.entries[index];
    if (!entry) throw new RangeError(`The trace has no action ${index}.`);
    return entry;
  }

  private noteMissing(sentence: string): undefined {
    if (!this.missing.includes(sentence)) this.missing.push(sentence);
  }

  private pages(): Promise<PageReader> {
    return (this.reader ??= import('./page-reader.ts').then(
      ({ PageReader }) =>
        new PageReader(this.timeline.passwords, (sentence) => this.noteMissing(sentence), this.options.chromium),
    ));
  }
}

/** Opens a Playwright trace, zipped or unpacked. Several paths are several browsers of one test, merged by time. */
export async function openTrace(paths: string | string[], options: TraceOptions = {}): Promise<Trace> {
  return new Trace(await readTimeline(paths, options.attempterSafe ?? false), options);
}
