import { basename } from 'node:path';
import type { BrowserAction } from '../model/browser.ts';
import { outlineOf } from '../model/outline.ts';
import type { Answerers } from '../model/replay.ts';
import { patternOf, searchAction, SLICE_MS, type SearchHit } from '../model/step-search.ts';
import type { Step } from '../model/step.ts';
import type { Trace } from '../trace/trace.ts';
import { imageUrlOf } from './image-url.ts';

/** Answers the replay view's questions about a trace on its own. Each action is a step, and a picture's name is its index. */
export function traceAnswerers(trace: Trace, path: string): Answerers {
  const actions = trace.actions.map((action, index): BrowserAction => ({
    ...action,
    state: '',
    screenshot: trace.hasScreenshot(index) ? String(index) : undefined,
  }));
  const stepOf = (action?: BrowserAction): Step => ({
    kind: 'tool',
    actor: 'user',
    text: action?.description,
    failed: Boolean(action?.failure),
  });
  return {
    overview: () => ({
      title: trace.title ?? basename(path),
      from: 0,
      outlines: actions.map((action, index) => outlineOf(stepOf(action), index, undefined)),
      problems: trace.missing,
      notes: [],
      verdicts: {},
      gradings: '',
      graderHidden: false,
    }),
    step: ({ index }) => ({ step: stepOf(actions[index]) }),
    runs: () => [{ actions }],
    image: async ({ blob }) => {
      const picture = await trace.screenshot(Number(blob));
      return picture ? imageUrlOf(picture.bytes) : '';
    },
    state: async ({ index }) => ({ state: await trace.state(index), target: await trace.target(index) }),
    dom: ({ callId }) => trace.html(trace.indexOf(callId)),
    async search({ query, from }) {
      const [pattern, deadline] = [patternOf(query), Date.now() + SLICE_MS];
      const hits: SearchHit[] = [];
      for (const [at, action] of actions.slice(from).entries()) {
        const hit = searchAction({ ...action, state: await trace.state(from + at) }, pattern);
        if (hit) hits.push({ ...hit, step: from + at });
        if (Date.now() > deadline) return { hits, next: from + at + 1 };
      }
      return { hits };
    },
  };
}
