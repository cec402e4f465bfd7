import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { WebSocketHandler } from '@kubernetes/client-node/dist/web-socket-handler.js';
import * as http from 'node:http';
import * as https from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { badInput, machineFault, messageOf, TaskReplayError } from '../../model/errors.ts';
import type { KubernetesSettings } from './options.ts';

const CALL_LIMIT_MS = 60_000;
const TRIES = 4;
const MANIFEST = 'Apply docs/kubernetes.yaml, which ships with Task Replay.';
/** What the client makes up when it finds no kubeconfig. */
const MADE_UP_CONTEXT = 'loaded-context';

/** What we use of the client's WebSocket, which comes with no types. */
export interface Socket {
  protocol: string;
  send(data: Buffer, done: () => void): void;
  on(event: 'close', listener: () => void): void;
  ping(): void;
  pause(): void;
  resume(): void;
  terminate(): void;
}

export class Refusal extends TaskReplayError {
  constructor(
    readonly status: number,
    readonly reason: string,
  ) {
    const fix =
      status === 401 ? 'Sign in again.' : /cannot \w+ resource|namespaces .* not found/.test(reason) ? MANIFEST : '';
    super('cluster-refused', 'machine', `The cluster refused: ${reason}. ${fix}`.trim());
  }
}

function loadConfig({ kubeconfig, context }: KubernetesSettings): KubeConfig {
  const config = new KubeConfig();
  try {
    if (kubeconfig) config.loadFromFile(kubeconfig);
    else config.loadFromDefault();
  } catch (error) {
    // A YAML error goes on to quote the file, which holds credentials.
    const [name, cause] = [kubeconfig ?? process.env.KUBECONFIG ?? 'The kubeconfig', messageOf(error).split('\n')[0]];
    throw badInput('bad-kubeconfig', `${name} cannot be read (${cause}). Check that kubectl works.`, error);
  }
  if (context) config.setCurrentContext(context);
  if (config.getCurrentCluster() && config.getCurrentContext() !== MADE_UP_CONTEXT) return config;
  const lacks = context ? `The kubeconfig has no context ${context}.` : 'No kubeconfig names a cluster.';
  throw badInput('no-cluster', `${lacks} Set KUBECONFIG, or choose a context with \`kubectl config use-context\`.`);
}

/** The one place that uses the Kubernetes client. Its paths may say `{namespace}`. */
export class Cluster {
  readonly namespace: string;
  readonly server: string;
  private readonly config: KubeConfig;

  constructor(settings: KubernetesSettings) {
    this.config = loadConfig(settings);
    this.server = this.config.getCurrentCluster()?.server.replace(/\/$/, '') ?? '';
    this.namespace =
      settings.namespace ?? this.config.getContextObject(this.config.getCurrentContext())?.namespace ?? 'default';
  }

  /** Tries again while the server is busy or out of reach. */
  async request<Result>(method: 'GET' | 'POST' | 'DELETE', path: string, body?: object): Promise<Result> {
    for (let tries = 1; ; tries++) {
      try {
        return (await this.send(method, path, body)) as Result;
      } catch (error) {
        const mayPass = !(error instanceof Refusal) || error.status === 429 || error.status >= 500;
        if (mayPass && tries < TRIES) await sleep(100 * 3 ** tries);
        else throw error instanceof Refusal ? error : this.unreachable(error);
      }
    }
  }

  /** As `request`, but what does not exist is undefined. */
  find<Result>(method: 'GET' | 'DELETE', path: string, body?: object): Promise<Result | undefined> {
    return this.request<Result>(method, path, body).catch((error: unknown) => {
      if (error instanceof Refusal && error.status === 404) return undefined;
      throw error;
    });
  }

  async connect(path: string, onData: (channel: number, data: Buffer) => void): Promise<Socket> {
    const opening: Promise<Socket> = new WebSocketHandler(this.config).connect(
      this.fill(path),
      null,
      (channel, data) => {
        onData(channel, data);
        return true;
      },
    );
    const silence = sleep(CALL_LIMIT_MS, undefined, { ref: false });
    const socket = await Promise.race([opening, silence]).catch((event: { message?: string }) => {
      const status = Number(/response: (\d+)/.exec(event.message ?? '')?.[1]);
      if (!status) throw this.unreachable(event.message);
      throw new Refusal(
        status,
        status === 403
          ? 'you cannot get resource pods/exec or pods/attach, or cannot create them'
          : `HTTP ${status} to an exec`,
      );
    });
    if (!socket) throw this.unreachable('it is silent');
    if (WebSocketHandler.supportsClose(socket.protocol)) return socket;
    socket.terminate();
    throw machineFault('old-cluster', 'The cluster cannot end the input of a command. Use Kubernetes 1.30 or later.');
  }

  private fill(path: string): string {
    return path.replace('{namespace}', encodeURIComponent(this.namespace));
  }

  private unreachable(cause: unknown): TaskReplayError {
    const message = `The cluster at ${this.server} does not answer (${messageOf(cause)}). Check that kubectl reaches it.`;
    return machineFault('cluster-unreachable', message, cause);
  }

  // The client's generated calls keep its certificate in an agent, which the editor replaces with its own.
  private async send(method: string, path: string, body?: object): Promise<unknown> {
    const payload = body ? JSON.stringify(body) : '';
    const headers = { 'content-type': 'application/json', 'content-length': Buffer.byteLength(payload) };
    const options: https.RequestOptions = { method, headers, signal: AbortSignal.timeout(CALL_LIMIT_MS) };
    await this.config.applyToHTTPSOptions(options);
    const { request } = this.server.startsWith('https:') ? https : http;
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      request(this.server + this.fill(path), options, resolve)
        .on('error', reject)
        .end(payload);
    });
    const [status, answer] = [response.statusCode ?? 0, await text(response)];
    if (status < 300) return JSON.parse(answer);
    const said = answer.startsWith('{') ? (JSON.parse(answer) as { message?: string }).message : undefined;
    throw new Refusal(status, said ?? `HTTP ${status}`);
  }
}
