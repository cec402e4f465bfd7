import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { Agent, get, type ClientRequest, type IncomingMessage } from 'node:http';
import { inspect } from 'node:util';
import { connect } from 'node:net';
import { join } from 'node:path';
import { Duplex } from 'node:stream';
import { connect as connectSecurely } from 'node:tls';
import { findProgram } from '../../host/programs.ts';
import { badInput, codeOf, machineFault, messageOf } from '../../model/errors.ts';
import { shellWords } from '../shell.ts';
import type { Endpoint } from './endpoint.ts';

const OLDEST_API = 40;
const NEWEST_API = 47;
const PING_LIMIT_MS = 15_000;
const IDLE_LIMIT_MS = 30_000;

/** An engine that has answered. */
export interface Connection {
  endpoint: Endpoint;
  agent: Agent;
  /** Such as `1.41`. */
  apiVersion: string;
}

/** The user's own ssh knows their config, keys and known hosts. */
function overSsh(url: URL): Duplex {
  const login = [
    ...(url.username ? ['-l', decodeURIComponent(url.username)] : []),
    ...(url.port ? ['-p', url.port] : []),
  ];
  const socket = url.pathname.length > 1 ? ['--host', shellWords([`unix://${url.pathname}`])] : [];
  const remote = [url.hostname.replace(/^\[|\]$/g, ''), 'docker', ...socket, 'system', 'dial-stdio'];
  const args = ['-T', '-o', 'BatchMode=yes', '-o', 'ConnectTimeout=30', ...login, '--', ...remote];
  const ssh = spawn(findProgram(['ssh']) ?? 'ssh', args, { windowsHide: true });
  const stream = new Duplex({
    read: () => void ssh.stdout.resume(),
    write: (chunk: Buffer, _encoding, done) => void ssh.stdin.write(chunk, () => done()),
    final: (done) => void ssh.stdin.end(() => done()),
    destroy(error, done) {
      ssh.kill();
      done(error);
    },
  });
  let said = '';
  ssh.stdin.on('error', () => {});
  ssh.stderr.on('data', (chunk: Buffer) => (said = (said + chunk.toString()).slice(-500)));
  ssh.stdout.on('data', (chunk: Buffer) => stream.push(chunk) || ssh.stdout.pause());
  ssh.on('error', (error) => stream.destroy(error));
  ssh.on('close', (code) => (code ? stream.destroy(new Error(`ssh failed: ${said.trim()}`)) : stream.push(null)));
  // An agent that keeps connections open calls these.
  const nothing = (): Duplex => stream;
  return Object.assign(stream, { setKeepAlive: nothing, setTimeout: nothing, ref: nothing, unref: nothing });
}

function dialerFor({ host, source, tls }: Endpoint): () => Duplex {
  const path = /^(?:unix|npipe):\/\/(.+)$/.exec(host)?.[1];
  if (path) return () => connect({ path, allowHalfOpen: true });
  const url = URL.canParse(host) ? new URL(host) : undefined;
  if (url?.hostname && url.protocol === 'ssh:') return () => overSsh(url);
  if (!url?.hostname || url.protocol !== 'tcp:') {
    const forms = 'unix:///PATH, npipe:////./pipe/NAME, tcp://HOST:PORT or ssh://HOST';
    throw badInput('bad-docker-host', `${host}, from ${source}, is not an engine's address. Write ${forms}.`);
  }
  const port = Number(url.port) || (tls ? 2376 : 2375);
  const address = { host: url.hostname.replace(/^\[|\]$/g, ''), port, allowHalfOpen: true };
  if (!tls) return () => connect(address).setNoDelay().setKeepAlive(true, 30_000);
  const [ca, cert, key] = ['ca.pem', 'cert.pem', 'key.pem']
    .map((name) => join(tls.folder, name))
    .map((file) => (existsSync(file) ? readFileSync(file) : undefined));
  const secure = { ...address, ca, cert, key, rejectUnauthorized: tls.verify };
  return () => connectSecurely(secure).setNoDelay().setKeepAlive(true, 30_000);
}

/**
 * Our sockets are half-open, for exec streams, so one that the engine closes while it is idle would stay in Node's pool and
 * fail the next call. The time limit is for a connection that a router drops without a word.
 */
class ConnectionPool extends Agent {
  private readonly stopWatching = new WeakMap<Duplex, () => void>();

  constructor() {
    super({ keepAlive: true });
  }

  override keepSocketAlive(socket: Duplex): boolean {
    if (socket.readableEnded) return false;
    const drop = (): void => void socket.destroy().emit('agentRemove');
    const timer = setTimeout(drop, IDLE_LIMIT_MS).unref();
    socket.once('end', drop);
    this.stopWatching.set(socket, () => {
      clearTimeout(timer);
      socket.off('end', drop);
    });
    super.keepSocketAlive(socket);
    return true;
  }

  /** dockerode describes each request for its debug log, even with that off, and would go through every socket. */
  [inspect.custom](): string {
    return 'ConnectionPool';
  }

  override reuseSocket(socket: Duplex, request: ClientRequest): void {
    this.stopWatching.get(socket)?.();
    super.reuseSocket(socket, request);
  }
}

/** The editor sends every request through its own proxy agent, but for those with a socket path. Our agent ignores it. */
export const ANY_SOCKET = 'docker';

export async function ping(agent: Agent): Promise<IncomingMessage> {
  const options = { agent, socketPath: ANY_SOCKET, path: '/_ping', signal: AbortSignal.timeout(PING_LIMIT_MS) };
  const response = await new Promise<IncomingMessage>((resolve, reject) => get(options, resolve).on('error', reject));
  if (response.resume().statusCode !== 200) throw new Error(`it answered with HTTP ${response.statusCode}`);
  return response;
}

async function negotiate(endpoint: Endpoint, agent: Agent): Promise<Connection> {
  const { headers } = await ping(agent);
  const offered = Number(/^1\.(\d+)$/.exec(String(headers['api-version']))?.[1] ?? 0);
  if (offered < OLDEST_API) throw new Error('it is not Docker 19.03 or later');
  if (headers.ostype === 'windows') throw new Error('it runs Windows containers, so switch it to Linux containers');
  return { endpoint, agent, apiVersion: `1.${Math.min(offered, NEWEST_API)}` };
}

function describeFailure(error: unknown): string {
  const known: Record<string, string> = {
    ENOENT: 'nothing is there',
    ECONNREFUSED: 'nothing listens there',
    EACCES: 'permission is denied, so join the docker group',
    ABORT_ERR: `it was silent for ${PING_LIMIT_MS / 1000} seconds`,
  };
  return known[codeOf(error) ?? ''] ?? messageOf(error);
}

/** Connects to the first of the endpoints that answers. */
export async function connectToEngine(endpoints: Endpoint[]): Promise<Connection> {
  const failures: string[] = [];
  for (const endpoint of endpoints) {
    const agent = Object.assign(new ConnectionPool(), { createConnection: dialerFor(endpoint) });
    try {
      return await negotiate(endpoint, agent);
    } catch (error) {
      agent.destroy();
      const from = endpoint.source ? `, from ${endpoint.source}` : '';
      if (from || codeOf(error) !== 'ENOENT') failures.push(`${endpoint.host}${from} (${describeFailure(error)})`);
    }
  }
  const where = failures.length > 0 ? failures.join(' or ') : 'any of the usual places';
  const way = endpoints.some(({ source }) => source)
    ? 'Start it, or choose the confined sandbox, which needs none (--sandbox confined).'
    : 'Start Docker, or set DOCKER_HOST.';
  throw machineFault('no-engine', `No Docker engine answers at ${where}. ${way}`);
}
