import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { pipeline, type Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TaskContext } from '../environment/environment.ts';
import { TESTS_FOLDER } from '../grading/browser/runner.ts';
import type { Grading } from '../model/grading.ts';
import type { Container } from '../sandbox/sandbox.ts';
import type { AuthoredTask } from './authored-task.ts';
import { NO_HURRY, rehearse, runnerOf } from './rehearse.ts';
import type { Studio } from './studio.ts';
import { submissionFor, type TestRequest } from './test-runs.ts';

const DEBUG_PORT = 9229;

/** Where a debugger attaches: Node's inspector for TypeScript, and a debug adapter for Python. */
export interface DebugTarget {
  port: number;
  /** The grader's folder, as the test runner names it. */
  remoteRoot: string;
}

/** Runs tests that wait for a debugger, with no time limit, while `studio` shows their pages. */
export async function debugTests(
  context: TaskContext,
  authored: AuthoredTask,
  request: TestRequest,
  studio: Studio,
  attach: (target: DebugTarget) => void,
): Promise<Grading> {
  const { files } = request;
  const { codebase } = authored.layout.file.grader ?? {};
  const testsFolder = codebase ? (await authored.task.environment(context)).workdir : TESTS_FOLDER;
  const ending = new AbortController();
  const sockets = new Set<Socket>();
  const server = createServer();
  const equip = async (grader: Container): Promise<Record<string, string>> => {
    const [env, port] = await Promise.all([studio.equip(grader, 'watch'), grader.port(DEBUG_PORT)]);
    server.on('connection', (client) => {
      sockets.add(client.on('error', () => {}));
      connectWhenOpen(grader, port, ending.signal).then(
        (inner) => pipeline(client, inner, client, () => {}),
        () => client.destroy(),
      );
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    attach({ port: (server.address() as AddressInfo).port, remoteRoot: grader.resolve(testsFolder) });
    const python = runnerOf(files[0]?.path ?? '') === 'pytest';
    return { ...env, TASK_REPLAY_DEBUG_PORT: String(port), ...(python && { PYTEST_PLUGINS: 'task_replay_debug' }) };
  };
  try {
    const delivery = await submissionFor(context, authored, request);
    return await rehearse(context, authored, {
      delivery,
      files,
      equip,
      watched: true,
      adjust: (spec) => ({ ...spec, limits: { ...spec.limits, ...NO_HURRY } }),
    });
  } finally {
    ending.abort();
    server.close();
    for (const socket of sockets) socket.destroy();
  }
}

async function connectWhenOpen(container: Container, port: number, signal: AbortSignal): Promise<Duplex> {
  for (;;) {
    const socket = await container.connect(port).catch(() => undefined);
    if (socket) return socket;
    await sleep(200, undefined, { signal });
  }
}
