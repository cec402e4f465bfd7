import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline, type Duplex } from 'node:stream';
import { requestOver } from '../host/request-over.ts';
import { messageOf } from '../model/errors.ts';

export interface AppPort {
  origin: string;
  close(): Promise<void>;
}

/** Serves a sandbox's app on this machine's loopback, in a form that works inside the editor's frame. */
export async function openAppPort(connect: () => Promise<Duplex>): Promise<AppPort> {
  const sockets = new Set<Duplex>();
  const track = (socket: Duplex): Duplex => {
    sockets.add(socket);
    return socket.on('close', () => sockets.delete(socket)).on('error', () => socket.destroy());
  };
  const server = createServer((incoming, outgoing) => {
    if (!isForUs(incoming)) return void outgoing.writeHead(403).end();
    connect().then(
      (socket) => relay(incoming, outgoing, track(socket)),
      (error: unknown) => refuse(outgoing, error),
    );
  });
  server.on('connection', track);
  server.on('upgrade', (incoming, client: Duplex, head) => {
    if (!isForUs(incoming)) return void client.destroy();
    connect().then(
      (app) => tunnel(incoming, head, client, track(app)),
      () => client.destroy(),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      for (const socket of sockets) socket.destroy();
      await once(server.close(), 'close');
    },
  };
}

/** A web page that points its own name at 127.0.0.1 gets nothing. */
function isForUs({ headers }: IncomingMessage): boolean {
  return /^(127\.0\.0\.1|localhost)(:\d+)?$/.test(headers.host ?? '');
}

function relay(incoming: IncomingMessage, outgoing: ServerResponse, socket: Duplex): void {
  const { method, url: path } = incoming;
  const headers = { ...incoming.headers, connection: 'close' };
  const onward = requestOver(socket, { method, path, headers }).on('response', (answer) => {
    outgoing.writeHead(answer.statusCode ?? 502, frameable(answer.headers));
    pipeline(answer, outgoing, () => {});
  });
  onward.on('error', (error) => refuse(outgoing, error));
  outgoing.on('close', () => socket.destroy());
  incoming.pipe(onward);
}

function tunnel({ method, url, rawHeaders }: IncomingMessage, head: Buffer, client: Duplex, app: Duplex): void {
  const headers = rawHeaders.map((part, at) => (at % 2 === 0 ? `${part}: ` : `${part}\r\n`)).join('');
  app.write(Buffer.concat([Buffer.from(`${method} ${url} HTTP/1.1\r\n${headers}\r\n`, 'latin1'), head]));
  pipeline(client, app, client, () => {});
}

function refuse(outgoing: ServerResponse, error: unknown): void {
  if (outgoing.headersSent) return void outgoing.destroy();
  outgoing.writeHead(502, { 'content-type': 'text/plain; charset=utf-8' });
  outgoing.end(`The app does not answer: ${messageOf(error)}`);
}

/** In the editor the app is a frame from another site, where a browser drops its cookies and may refuse to show it. */
function frameable(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  const { 'x-frame-options': _frames, connection: _connection, ...kept } = headers;
  const [cookies, policy] = [kept['set-cookie'], kept['content-security-policy']];
  if (policy) kept['content-security-policy'] = String(policy).replace(/frame-ancestors[^;,]*;?/gi, '');
  if (cookies) {
    const bare = cookies.map((cookie) => cookie.replace(/;\s*(samesite=[^;]*|secure|partitioned)\s*(?=;|$)/gi, ''));
    kept['set-cookie'] = bare.map((cookie) => `${cookie}; SameSite=None; Secure; Partitioned`);
  }
  return kept;
}
