import { PassThrough } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { connectThrough } from '../../src/sandbox/remote/forward.ts';
import type { Container } from '../../src/sandbox/sandbox.ts';

test('a relay that has ended before anyone listens to it is a refusal, not a wait', { timeout: 5000 }, async () => {
  const relay = { stdout: new PassThrough().end(), stderr: new PassThrough().end(), exited: Promise.resolve(1) };
  const container = { spawn: () => nextTurn(relay) } as unknown as Container;
  await expect(connectThrough(container, 3000)).rejects.toMatchObject({ code: 'connection-refused' });
});
