import { setTimeout as sleep } from 'node:timers/promises';
import type { Locator, Page, Request } from 'playwright-core';
import { MEASURES, VISIBLE_STYLES } from './measures.ts';
import type { Look, PageFacts, Target } from './messages.ts';
import { generatedSelector } from './playwright-recorder.ts';
import { joinSentences } from './sentences.ts';
import type { Stage } from './stage.ts';

const QUIET_MS = 200;
const SETTLE_MS = 4000;
const MOST_LOOKS = 3000;

/** Reads what the test's pages show, once they have stopped changing. */
export class Probe {
  private readonly requests = new Map<Request, number>();

  constructor(private readonly stage: Stage) {
    stage.on('context', (context) => {
      context.on(
        'request',
        (request) => request.resourceType() !== 'eventsource' && this.requests.set(request, Date.now()),
      );
      context.on('requestfinished', (request) => this.requests.delete(request));
      context.on('requestfailed', (request) => this.requests.delete(request));
    });
  }

  async settle(): Promise<void> {
    const deadline = Date.now() + SETTLE_MS;
    const look = (page: Page): Promise<string> => page.evaluate(fingerprint).catch(() => String(Math.random()));
    for (let before = ''; Date.now() < deadline; await sleep(QUIET_MS)) {
      const now = (await Promise.all([...this.stage.names.keys()].map(look))).join();
      // A request that has been out for long is a long poll.
      const loading = [...this.requests.values()].some((since) => Date.now() - since < SETTLE_MS);
      if (now === before && !loading) return;
      before = now;
    }
  }

  async facts(): Promise<Record<string, PageFacts>> {
    await this.settle();
    const measures = Object.entries(MEASURES).map(([name, source]) => `${name}: ${source}`);
    const script = `(${looksOfPage.toString()})(${JSON.stringify(VISIBLE_STYLES)}, {${measures.join()}}, ${MOST_LOOKS})`;
    const facts: Record<string, PageFacts> = {};
    for (const [page, name] of this.stage.names) {
      const [title, aria, looks] = await Promise.all([
        page.title(),
        page.ariaSnapshotJSON({ mode: 'ai' }),
        page.evaluate<string>(script),
      ]);
      await joinSentences(page, aria);
      facts[name] = {
        url: page.url().replace(this.stage.baseUrl, ''),
        title,
        aria,
        looks: JSON.parse(looks) as Look[],
      };
    }
    return facts;
  }

  async selectorsOf(name: string, target: Target): Promise<{ generated?: string; hooks: string[] }> {
    const element = this.locate(name, target);
    if ((await element.count()) !== 1) return { hooks: [] };
    return { generated: await generatedSelector(element), hooks: await element.evaluate(hooksAround) };
  }

  async count(name: string, selector: string, target?: Target): Promise<{ count: number; hit: boolean }> {
    const matches = this.page(name).locator(selector);
    const count = await matches.count();
    if (!target || count === 0) return { count, hit: false };
    const [element] = await this.locate(name, target).elementHandles();
    const hit = await matches
      .evaluateAll((all, wanted) => all.some((each) => each === wanted), element)
      .catch(() => false);
    return { count, hit };
  }

  private page(name: string): Page {
    const page = this.stage.pageNamed(name);
    if (!page) throw new Error(`The test has no page called ${name}.`);
    return page;
  }

  private locate(name: string, target: Target): Locator {
    return this.page(name).locator('ref' in target ? `aria-ref=${target.ref}` : `look=${target.look}`);
  }
}

// These run in the page.

function fingerprint(): string {
  const moving = document
    .getAnimations()
    .some(({ playState, effect }) => playState === 'running' && effect?.getTiming().iterations !== Infinity);
  let hash = 0;
  const html = document.documentElement.outerHTML;
  for (let at = 0; at < html.length; at++) hash = (Math.imul(hash, 31) + html.charCodeAt(at)) | 0;
  return `${location.href} ${document.readyState} ${hash} ${moving && Math.random()}`;
}

function looksOfPage(styles: string[], measures: Record<string, (element: Element) => boolean>, most: number): string {
  const elements = new Map<string, Element>();
  const looks: Look[] = [];
  const visit = (element: Element, key: string, parent?: string): void => {
    const computed = getComputedStyle(element);
    if (computed.display === 'none' || looks.length >= most) return;
    const { x, y, width, height } = element.getBoundingClientRect();
    const shown = width * height > 0 && computed.visibility === 'visible';
    if (shown) {
      elements.set(key, element);
      looks.push({
        key,
        parent,
        label:
          `${element.localName} ${(element.textContent ?? '').slice(0, 400).replace(/\s+/g, ' ').trim().slice(0, 40)}`.trim(),
        box: {
          x: Math.round(x + scrollX),
          y: Math.round(y + scrollY),
          width: Math.round(width),
          height: Math.round(height),
        },
        classes: [...element.classList],
        attributes: Object.fromEntries(
          [...element.attributes]
            .filter(({ name }) => /^(aria-(sort|current|invalid|required|busy)|tabindex|required|readonly)$/.test(name))
            .map(({ name, value }) => [name, value]),
        ),
        style: Object.fromEntries(styles.map((name) => [name, computed.getPropertyValue(name)])),
        measures: Object.fromEntries(Object.entries(measures).map(([name, measure]) => [name, measure(element)])),
      });
    }
    const seen: Record<string, number> = {};
    for (const child of element.localName === 'svg'
      ? []
      : [...element.children, ...(element.shadowRoot?.children ?? [])]) {
      seen[child.localName] = (seen[child.localName] ?? 0) + 1;
      visit(child, `${key}/${child.localName}${seen[child.localName]}`, shown ? key : parent);
    }
  };
  visit(document.documentElement, 'html');
  Object.assign(window, { [Symbol.for('looks')]: elements });
  return JSON.stringify(looks);
}

function hooksAround(start: Element): string[] {
  const hooks: string[] = [];
  // Names that a build made up, or that count, would not be there in another build.
  const steady = (name: string): boolean => /^[a-z][a-z_-]*$/i.test(name) && !/^(css|sc|r)-/.test(name);
  for (
    let element: Element | null = start, up = 0;
    element && element !== document.body && up < 5;
    element = element.parentElement, up++
  ) {
    const testId = element.getAttribute('data-testid');
    if (testId) hooks.push(`internal:testid=[data-testid=${JSON.stringify(testId)}s]`);
    const names = [
      ...(steady(element.id) ? [`#${element.id}`] : []),
      ...[...element.classList].filter(steady).map((name) => `.${name}`),
    ];
    hooks.push(...names.filter((name) => document.querySelectorAll(name).length === 1).slice(0, 1));
  }
  return hooks;
}
