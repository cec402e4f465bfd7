import { messageOf } from '../../../src/model/errors.ts';
import type { Job } from '../messages.ts';
import { BASE_URL, currentJob, PATIENCE_MS, report } from '../run-folder.ts';
import { Browsers } from './browsers.ts';
import { asRecorded } from './har-lookup.ts';
import { Observer, WATCHED_EVENTS, type RunnerHooks } from './observer.ts';
import { Traces } from './traces.ts';
import { timeoutOf, withTimeout, type Call, type Params, type RemoteObject, type Reply, type Wire } from './wire.ts';
import { isAction } from './wording.ts';

const LIBRARY_TIMEOUT_MS = 30_000;

/** What a wait or a query gives in the user tool, in place of an error that would stop the user. */
const FORGIVEN: Record<string, Params | undefined> = {
  waitForSelector: {},
  textContent: { value: '' },
  innerText: { value: '' },
  innerHTML: { value: '' },
  inputValue: { value: '' },
  getAttribute: {},
  isChecked: { value: false },
  isDisabled: { value: false },
  isEditable: { value: false },
  isEnabled: { value: false },
};

/** Decides, for each call of the client, what happens on its way to the server. */
export class Tap {
  readonly browsers: Browsers;
  private readonly traces: Traces;
  private observer?: Observer;
  /** Calls that the server has not seen yet, each with the client's wish to abort it. */
  private readonly held = new Map<unknown, Call | undefined>();

  constructor(
    private readonly wire: Wire,
    private readonly hooks: RunnerHooks,
  ) {
    this.browsers = new Browsers(wire);
    this.traces = new Traces(wire);
  }

  fromClient(call: Call): void {
    if (call.method === '__abort__' && this.held.has(call.params?.id)) return void this.held.set(call.params?.id, call);
    const [object, job] = [this.wire.objects.get(call.guid), currentJob()];
    if (call.method === 'harLookup' && job?.har) return this.wire.toServer(asRecorded(call));
    const reply = object && job && this.intercept(object, call, job);
    if (!reply) return this.wire.toServer(call);
    void reply
      .catch((error: unknown): Reply => {
        report({ type: 'grader-error', message: `Watching the browser failed: ${messageOf(error)}` });
        return { error: { error: { name: 'Error', message: messageOf(error) } } };
      })
      .then((answer) => this.wire.toClient({ ...answer, id: call.id }));
  }

  /** With no object, everything is closing. */
  async beforeClose(object?: RemoteObject): Promise<void> {
    await Promise.all([this.observer?.beforeClose(object), object?.type !== 'Page' && this.traces.save(object)]);
  }

  private intercept(object: RemoteObject, call: Call, job: Job): Promise<Reply> | undefined {
    const { type } = object;
    const { method, params = {} } = call;
    if (job.purpose !== 'verdict') this.observer ??= new Observer(this.wire, job, this.hooks);
    if (type === 'BrowserType' && method === 'launch') return this.browsers.launch(call);
    if (method === 'newContext' || method === 'launchPersistentContext') return this.newContext(call);
    if (type === 'Browser' && method === 'close') return this.beforeClose(object).then(() => this.browsers.close(call));
    const spared = method === 'close' ? undefined : this.browsers.spare?.firstUse(call);
    if (spared || !this.observer) return spared;
    if (method === 'close' && (type === 'Page' || type === 'BrowserContext')) {
      return this.beforeClose(object).then(() => this.wire.exchange(call));
    }
    if (method.startsWith('tracingSt')) return this.traces.handOver(object).then(() => this.wire.exchange(call));
    if (method === 'updateSubscription' && type === 'BrowserContext' && WATCHED_EVENTS.includes(String(params.event))) {
      return Promise.resolve({});
    }
    // A time-out of the test's own choosing may be a probe, whose failure the test expects.
    const patient = job.purpose === 'user-tool' && [0, PATIENCE_MS, LIBRARY_TIMEOUT_MS].includes(timeoutOf(call));
    if (isAction(type, method, params)) {
      return this.act(this.observer, object, patient && 'selector' in params ? withTimeout(call, PATIENCE_MS) : call);
    }
    const forgiven = patient && type === 'Frame' ? FORGIVEN[method] : undefined;
    return forgiven && this.forgive(withTimeout(call, PATIENCE_MS), forgiven);
  }

  private async newContext(call: Call): Promise<Reply> {
    const ours = { ...call, params: { ...call.params, baseURL: call.params?.baseURL ?? BASE_URL } };
    const reply = await (call.method === 'newContext' ? this.browsers.newContext(ours) : this.browsers.launch(ours));
    const context = this.wire.find(reply.result?.context);
    if (!context || !this.observer) return reply;
    await Promise.all([
      ...WATCHED_EVENTS.map((event) => this.wire.ask(context, 'updateSubscription', { event, enabled: true })),
      this.traces.start(context),
    ]);
    return reply;
  }

  private act(observer: Observer, object: RemoteObject, call: Call): Promise<Reply> {
    this.traces.note(object, this.hooks.currentTest());
    this.held.set(call.id, undefined);
    return observer.act(object, call, (released) => {
      const [reply, abort] = [this.wire.exchange(released), this.held.get(call.id)];
      this.held.delete(call.id);
      if (abort) this.wire.toServer(abort);
      return reply;
    });
  }

  private async forgive(call: Call, result: Params): Promise<Reply> {
    const started = Date.now();
    const reply = await this.wire.exchange(call);
    if (!reply.error) return reply;
    this.hooks.extendTest(Date.now() - started);
    return { result };
  }
}
