import fc from 'fast-check';
import { PassThrough, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { expect, test, vi } from 'vitest';
import { frameSplitter } from '../../src/sandbox/docker/exec.ts';
import { checkImageName, parseImageName } from '../../src/sandbox/docker/image-names.ts';
import { settingsFrom } from '../../src/sandbox/kubernetes/options.ts';
import { Markers } from '../../src/sandbox/remote/markers.ts';
import { spawnProcess } from '../../src/sandbox/remote/process.ts';
import { SharedWork } from '../../src/sandbox/shared-work.ts';

const SEEDED = { seed: 7, numRuns: 300 };
const bytes = fc.array(fc.constantFrom(0, 1, 2, 10, 97, 255), { maxLength: 30 }).map((values) => Buffer.from(values));
const cuts = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });

function cutUp(whole: Buffer, sizes: number[]) {
  const chunks: Buffer[] = [];
  for (let at = 0; at < whole.length; at += chunks.at(-1)!.length) {
    chunks.push(whole.subarray(at, at + sizes[chunks.length % sizes.length]!));
  }
  return chunks;
}

test('messages come out of any output, and the output stays whole, wherever it is cut', () => {
  const parts = fc.array(fc.oneof(bytes, fc.constantFrom('started', '0', '137')));
  const property = fc.property(parts, cuts, (sent, sizes) => {
    const markers = new Markers();
    const whole = Buffer.concat(
      sent.map((part) => (typeof part === 'string' ? Buffer.from(`\x01${markers.token}${part}\x02`) : part)),
    );
    const got = [...cutUp(whole, sizes).flatMap((chunk) => markers.split(chunk)), markers.flush()];
    const flat = (all: (Buffer | string)[]) =>
      all.flatMap<number | string>((part) => (typeof part === 'string' ? part : [...part]));
    expect(flat(got)).toEqual(flat(sent));
  });
  fc.assert(property, SEEDED);
});

test('a message that never ends is not held without limit', () => {
  const markers = new Markers();
  for (const chunk of [`\x01${markers.token}`, ...Array(40).fill('x'.repeat(10_000))])
    markers.split(Buffer.from(chunk));
  expect(markers.flush().length).toBeLessThan(80_000);
});

test("Docker's frames reach the right stream, wherever they are cut", async () => {
  const property = fc.asyncProperty(fc.array(fc.tuple(fc.constantFrom(1, 2), bytes)), cuts, async (frames, sizes) => {
    const whole = Buffer.concat(
      frames.flatMap(([stream, data]) => [Buffer.of(stream, 0, 0, 0, 0, 0, 0, data.length), data]),
    );
    const outputs = [new PassThrough(), new PassThrough()] as const;
    await pipeline(Readable.from(cutUp(whole, sizes)), frameSplitter(...outputs, true));
    for (const [index, output] of outputs.entries()) {
      expect(await buffer(output.end())).toEqual(
        Buffer.concat(frames.filter(([stream]) => stream === index + 1).map(([, data]) => data)),
      );
    }
  });
  await fc.assert(property, SEEDED);
});

test.each([
  ['node', 'docker.io library/node latest'],
  ['swebench/sweb.eval.x86_64.a_1776_b:v1', 'docker.io swebench/sweb.eval.x86_64.a_1776_b v1'],
  [`localhost:5000/a@sha256:${'0'.repeat(64)}`, `localhost:5000 a sha256:${'0'.repeat(64)}`],
  ['localhost:5000/a/b', 'localhost:5000 a/b latest'],
  [`registry.test/a:1@sha256:${'0'.repeat(64)}`, `registry.test a sha256:${'0'.repeat(64)}`],
])('the image %s is %s', (name, parts) => {
  expect(Object.values(parseImageName(checkImageName(name))).join(' ')).toBe(parts);
});

test.each(['', '../containers/x', 'a/../b', 'a?force=1', 'a b', '-x', 'a'.repeat(100_000)])(
  'a bad image name is refused (%#)',
  (name) => {
    expect(() => checkImageName(name)).toThrow("is not an image's name");
  },
);

test('a registry is taken as people write it, and a bad one is named', () => {
  const registryOf = (TASK_REPLAY_REGISTRY: string) => settingsFrom({}, { TASK_REPLAY_REGISTRY }).registry;
  expect(registryOf(' https://registry.test/team/x/ ')).toBe('registry.test/team/x');
  expect(registryOf('localhost:5000')).toBe('localhost:5000/task-replay');
  expect(() => registryOf('registry.test/x:latest')).toThrow('with no tag');
  expect(() => settingsFrom({}, { TASK_REPLAY_KUBE_WAIT: '5m' })).toThrow('number of seconds');
});

test('a shared build goes on until the last who wants it cancels', async () => {
  const shared = new SharedWork<string>();
  const [first, second] = [new AbortController(), new AbortController()];
  const make = vi.fn(
    ({ signal }: { signal: AbortSignal }) =>
      new Promise<string>((_, reject) => (signal.onabort = () => reject(signal.reason))),
  );
  const waits = [first, second].map(({ signal }) => shared.run('key', { signal }, make));
  first.abort();
  await expect(waits[0]).rejects.toMatchObject({ name: 'AbortError' });
  expect(make.mock.calls.map(([{ signal }]) => signal.aborted)).toEqual([false]);
  second.abort();
  const late = shared.run('key', {}, async () => 'made again');
  await expect(waits[1]).rejects.toMatchObject({ name: 'AbortError' });
  expect(await late).toBe('made again');
});

test("a command starts though a flood of its output has overtaken the shell's word of that", async () => {
  const [stdout, stderr] = [new PassThrough({ highWaterMark: 2 ** 18 }), new PassThrough()];
  const frame = (stream: number, bytes: Buffer) => {
    const header = Buffer.of(stream, 0, 0, 0, 0, 0, 0, 0);
    header.writeUInt32BE(bytes.length, 4);
    return Buffer.concat([header, bytes]);
  };
  const exec = async (_argv: string[], { env }: any): Promise<any> => {
    const said = (word: string) => frame(2, Buffer.from(`\x01${env.TASK_REPLAY_PROCESS}${word}\x02`));
    const frames = [...Array(64).fill(frame(1, Buffer.alloc(2 ** 15))), said('started'), said('0')];
    Readable.from(frames)
      .pipe(frameSplitter(stdout, stderr, true))
      .on('finish', () => [stdout, stderr].forEach((stream) => stream.end()));
    return { stdout, stderr };
  };
  const process = await spawnProcess({ exec, causeOfLoss: async () => undefined }, {} as any, 'tar -cf - .', {});
  process.stderr.resume();
  expect([(await buffer(process.stdout)).length, await process.exited]).toEqual([2 ** 21, 0]);
}, 10_000);
