import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mapOf, Scripts, START_COVERAGE, type CoveredScript, type Send } from '../../coverage/scripts.ts';
import { BASE_URL, RUN_FOLDER } from '../run-folder.ts';
import { ancestor, isGone, type Ref, type RemoteObject, type Wire } from './wire.ts';

const MAP_MS = 20_000;

const LEAVING = 'taskReplayLeaving';
const PAUSE_ON_LEAVING = `addEventListener('beforeunload', function ${LEAVING}() { debugger; })`;

/** What the pages have executed. A navigation loses a page's counts, so they are taken before each action, and as it leaves. */
export class PageCoverage {
  private readonly scripts = new Scripts();
  private readonly sessions = new Map<RemoteObject, Promise<Send | undefined>>();
  private readonly maps = new Map<string, Promise<string | undefined>>();

  constructor(private readonly wire: Wire) {}

  async beforeAction(object: RemoteObject): Promise<void> {
    // An open dialog blocks its page.
    const page = object.type === 'Dialog' ? undefined : ancestor(object, 'Page');
    if (!page) return;
    if (this.sessions.has(page)) return this.take(page);
    this.sessions.set(page, this.start(page));
    await this.sessions.get(page);
  }

  async save(): Promise<void> {
    for (const page of this.sessions.keys()) await this.take(page);
    const scripts = await Promise.all(this.scripts.list().map((script) => this.withMap(script)));
    mkdirSync(join(RUN_FOLDER, 'coverage'), { recursive: true });
    writeFileSync(join(RUN_FOLDER, 'coverage', `${process.pid}.json`), JSON.stringify(scripts));
  }

  private async start(page: RemoteObject): Promise<Send | undefined> {
    const context = ancestor(page, 'BrowserContext');
    const opened =
      context && (await this.wire.ask<{ session: Ref }>(context, 'newCDPSession', { page: { guid: page.guid } }));
    if (!opened) return undefined;
    const send: Send = async (method, params) =>
      (await this.wire.ask(opened.session, 'send', { method, params }))?.result;
    this.wire.listeners.set(opened.session.guid, ({ method, params }) => {
      if (method !== 'Debugger.paused') return;
      const isLeaving = (params as { callFrames: { functionName: string }[] }).callFrames[0]?.functionName === LEAVING;
      void Promise.resolve(isLeaving && this.take(page)).finally(() => send('Debugger.resume'));
    });
    for (const call of START_COVERAGE) await send(...call);
    await send('Page.enable');
    await send('Page.addScriptToEvaluateOnNewDocument', { source: PAUSE_ON_LEAVING, runImmediately: true });
    await send('Debugger.setSkipAllPauses', { skip: false });
    return send;
  }

  private async take(page: RemoteObject): Promise<void> {
    const send = isGone(page) ? undefined : await this.sessions.get(page);
    if (!send) return;
    await Promise.all(
      this.scripts
        .add(await send('Profiler.takePreciseCoverage'))
        .map(async (script) => script.setSource(await send('Debugger.getScriptSource', { scriptId: script.scriptId }))),
    );
  }

  /** A script names its own map, so only the app is asked for one. */
  private async withMap(script: CoveredScript): Promise<CoveredScript> {
    const map = mapOf(script);
    if (!(map instanceof URL)) return { ...script, map };
    const app = new URL(BASE_URL);
    if (map.port !== app.port || !['localhost', '127.0.0.1'].includes(map.hostname)) return script;
    const fetching =
      this.maps.get(map.href) ??
      fetch(map, { redirect: 'error', signal: AbortSignal.timeout(MAP_MS) })
        .then((response) => (response.ok ? response.text() : undefined))
        .catch(() => undefined);
    this.maps.set(map.href, fetching);
    return { ...script, map: await fetching };
  }
}
