import { ClientRequest, type RequestOptions } from 'node:http';
import type { Duplex } from 'node:stream';

/** A request on a connection that is already open. The editor patches `http.request` to dial the host's own port instead. */
export function requestOver(socket: Duplex, options: RequestOptions): ClientRequest {
  return new ClientRequest({ ...options, createConnection: () => socket });
}
