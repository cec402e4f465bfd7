// Playwright's clients, in every language, drive its server with the same undocumented messages. This folder sits
// between the two; test/grader's end-to-end tests are its contract with each version.

export type Params = Record<string, unknown>;
export interface Ref {
  guid: string;
}

export interface Call {
  id: string | number;
  guid: string;
  method: string;
  params?: Params;
  metadata?: { timeout?: number; internal?: boolean; location?: { file: string; line?: number } };
}

export interface Reply {
  result?: Params;
  error?: { error?: { name?: string; message?: string } };
  log?: string[];
}

export type ServerMessage = Reply & Partial<Call>;

export interface RemoteObject {
  guid: string;
  type: string;
  parent?: RemoteObject;
  initializer: Params;
  gone?: boolean;
}

export interface Unannounced {
  result?: Params;
  announcement?: ServerMessage;
}

const FIRST_OWN_ID = 1e9;
const OPEN_MS = 60_000;

/** Makes calls of our own beside the client's, and knows the server's objects. */
export class Wire {
  readonly objects = new Map<string, RemoteObject>();
  onEvent: (object: RemoteObject, name: string, params: Params) => void = () => {};
  /** Hears the events of one of our own objects, by its guid. */
  readonly listeners = new Map<string, (params: Params) => void>();
  private readonly waiting = new Map<Call['id'], (reply: Reply) => void>();
  /** Takes events, named `guid method`, in place of the client. */
  private readonly withheld = new Map<string, (event: ServerMessage) => void>();
  private lastId = FIRST_OWN_ID;

  constructor(
    readonly toServer: (call: Call) => void,
    readonly toClient: (message: ServerMessage) => void,
  ) {}

  /** Sends a call, and keeps its reply from the client. */
  exchange(call: Call): Promise<Reply> {
    return new Promise((resolve) => {
      this.waiting.set(call.id, resolve);
      this.toServer(call);
    });
  }

  /** A call of ours, left out of traces unless it says so. Undefined when it fails or is late. */
  async ask<T = Params>(
    target: Ref,
    method: string,
    params: Params = {},
    timeout = 10_000,
    traced?: 'traced',
  ): Promise<T | undefined> {
    const call = { id: ++this.lastId, guid: target.guid, method, params, metadata: { internal: !traced } };
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<Reply>((resolve) => (timer = setTimeout(() => resolve({ error: {} }), timeout + 100)));
    const reply = await Promise.race([this.exchange(withTimeout(call, timeout)), late]);
    clearTimeout(timer);
    return reply.error ? undefined : ((reply.result ?? {}) as T);
  }

  /** Opens a context or a page, and keeps from the client the event that announces it. */
  async askUnannounced(parent: Ref, method: string, event: string, params?: Params): Promise<Unannounced> {
    const name = `${parent.guid} ${event}`;
    let announcement: ServerMessage | undefined;
    this.withheld.set(name, (message) => (announcement = message));
    const result = await this.ask(parent, method, params, OPEN_MS);
    this.withheld.delete(name);
    return { result, announcement };
  }

  fromServer(message: ServerMessage): void {
    const waiter = message.id === undefined ? undefined : this.waiting.get(message.id);
    if (waiter && message.id !== undefined) {
      this.waiting.delete(message.id);
      return waiter(message);
    }
    const keeper = this.withheld.get(`${message.guid} ${message.method}`);
    if (keeper) return keeper(message);
    this.toClient(message);
    if (message.id === undefined) this.track(message);
  }

  find(ref: unknown): RemoteObject | undefined {
    return this.objects.get((ref as Ref | undefined)?.guid ?? '');
  }

  private track({ guid = '', method = '', params = {} }: ServerMessage): void {
    const object = this.objects.get(guid);
    if (method === '__create__') {
      const created = { ...(params as unknown as RemoteObject), parent: object };
      this.objects.set(created.guid, created);
    } else if (object && method === '__adopt__') {
      const child = this.find(params);
      if (child) child.parent = object;
    } else if (object && method === '__dispose__') {
      object.gone = true;
      this.objects.delete(guid);
    } else if (object) {
      this.listeners.get(guid)?.(params);
      this.onEvent(object, method, params);
    }
  }
}

export function ancestor(object: RemoteObject | undefined, type: string): RemoteObject | undefined {
  return !object || object.type === type ? object : ancestor(object.parent, type);
}

export function isGone(object: RemoteObject | undefined): boolean {
  return object !== undefined && (object.gone === true || isGone(object.parent));
}

/** 0 is none. Older versions carry it in the parameters, and newer ones in the metadata. */
export function timeoutOf(call: Call): number {
  return call.metadata?.timeout ?? (call.params?.timeout as number | undefined) ?? 0;
}

export function withTimeout(call: Call, timeout: number): Call {
  return { ...call, params: { ...call.params, timeout }, metadata: { ...call.metadata, timeout } };
}

export function callIdOf({ id }: Call): string {
  return typeof id === 'string' ? id : `call@${id}`;
}

export const NO_ARGUMENT = { value: { v: 'undefined' }, handles: [] };

/** The parameters that run a function in the page, on an element or on `text`. It must return a string. */
export function evaluation(run: (subject: never) => string, text?: string): Params {
  const arg = text === undefined ? NO_ARGUMENT : { value: { s: text }, handles: [] };
  return { expression: String(run), isFunction: true, arg };
}

export function returned(result: Params | undefined): string | undefined {
  return (result?.value as { s?: string } | undefined)?.s;
}

export function evaluated<T>(result: Params | undefined): T | undefined {
  try {
    return JSON.parse(returned(result) ?? '') as T;
  } catch {
    return undefined;
  }
}
