import { execFile } from 'node:child_process';
import { mkdtemp, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { growth } from './growth.ts';
import { median, timeMs, type Benchmark, type Figure } from './harness.ts';
import { measuredCommand, timeAndMemory, type Measured } from './peak-memory.ts';

const ROUNDS = 3;
const BYTES = 2 ** 30;
/** The check of growth ends at this size, so that it needs 4 GB of disk and not 20. */
const MOST_BYTES = 2 * BYTES;
const CODE = 'export function total(items: Item[]): number {\n  return sum(items.map((item) => item["price"]));\n}\n';
const PEER = `const lines = require('readline').createInterface({ input: require('fs').createReadStream(process.argv[1]) });
  lines.on('line', (line) => JSON.parse(line));`;

/** Mostly short, with a long tail, as real outputs are. */
function outputOf(turn: number): string {
  return `${turn}\n${CODE.repeat(turn % 50 === 0 ? 400 : turn % 5 === 0 ? 60 : 8)}`;
}

const timeOf = (turn: number): string => new Date(1_750_000_000_000 + turn * 1000).toISOString();

function claudeCodeTurn(turn: number): object[] {
  const record = (type: string, part: number, message: object): object => ({
    parentUuid: `${turn}-${part - 1}`.padStart(36, '0'),
    isSidechain: false,
    cwd: '/home/ada/shop',
    sessionId: 'one-long-session',
    version: '2.1.0',
    type,
    message: { role: type, ...message },
    uuid: `${turn}-${part}`.padStart(36, '0'),
    timestamp: timeOf(turn),
  });
  const usage = { input_tokens: 4, cache_read_input_tokens: 20_000, output_tokens: 90 };
  const reply = (part: number, block: object): object =>
    record('assistant', part, { id: `msg_${turn}`, model: 'a-model', content: [block], usage });
  return [
    reply(1, { type: 'text', text: `I will look at file ${turn} next.` }),
    reply(2, { type: 'tool_use', id: `call_${turn}`, name: 'Bash', input: { command: `cat src/file-${turn}.ts` } }),
    record('user', 3, { content: [{ type: 'tool_result', tool_use_id: `call_${turn}`, content: outputOf(turn) }] }),
  ];
}

function openHandsRun(run: number): object[] {
  const history = Array.from({ length: 50 }, (_, turn) => {
    const [id, timestamp, usage] = [2 * turn, timeOf(run + turn), { prompt_tokens: 20_000, completion_tokens: 90 }];
    const metadata = {
      function_name: 'execute_bash',
      tool_call_id: `call_${turn}`,
      model_response: { id: `r${turn}`, usage },
    };
    const common = { timestamp, source: 'agent', tool_call_metadata: metadata };
    return [
      {
        id,
        ...common,
        action: 'run',
        args: { command: `cat src/file-${turn}.ts`, thought: 'I will look at this next.' },
      },
      { id: id + 1, ...common, observation: 'run', cause: id, content: outputOf(turn), extras: { exit_code: 0 } },
    ];
  });
  return [{ instance_id: `shop__shop-${run}`, history: history.flat(), test_result: { git_patch: '' } }];
}

async function writeLog(path: string, bytes: number, recordsOf: (count: number) => object[]): Promise<void> {
  const file = await open(path, 'w');
  for (let [written, count] = [0, 0]; written < bytes;) {
    let chunk = '';
    while (chunk.length < 2 ** 22) for (const record of recordsOf(count++)) chunk += `${JSON.stringify(record)}\n`;
    written += (await file.write(chunk)).bytesWritten;
  }
  await file.datasync();
  await file.close();
}

const SHAPES = { 'one Claude Code session': claudeCodeTurn, 'many OpenHands runs': openHandsRun };

type Shape = keyof typeof SHAPES;

/** Medians of imports into an empty store. `between` runs after each. */
async function imports(
  shape: Shape,
  bytes: number,
  between?: (log: string) => Promise<unknown>,
): Promise<Omit<Measured, 'stdout'>> {
  const folder = await mkdtemp(join(tmpdir(), 'task-replay-bench-'));
  try {
    const [log, store] = [join(folder, 'log.jsonl'), join(folder, 'store')];
    await writeLog(log, bytes, SHAPES[shape]);
    const [times, peaks]: [number[], number[]] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      const { ms, peakMb } = await measuredCommand(['import', log, '--store', store, '--json']);
      times.push(ms);
      peaks.push(peakMb);
      await rm(store, { recursive: true });
      await between?.(log);
    }
    return { ms: median(times), peakMb: median(peaks) };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

const nameOf = (shape: Shape, bytes: number): string => `import ${Math.round(bytes / 2 ** 20)} MB of ${shape}`;

async function againstParsing(shape: Shape, bytes: number): Promise<Figure[]> {
  const peer: number[] = [];
  const { ms, peakMb } = await imports(shape, bytes, async (log) =>
    peer.push(await timeMs(() => promisify(execFile)(process.execPath, ['-e', PEER, log]))),
  );
  const [name, detail] = [nameOf(shape, bytes), `${ms.toFixed(0)} ms against ${median(peer).toFixed(0)} ms`];
  return [
    {
      name: `${name}, against reading and JSON.parse`,
      measured: ms / median(peer),
      unit: 'x',
      goal: { atMost: 3 },
      detail,
    },
    { name: `${name}, peak memory`, measured: peakMb, unit: 'MB', goal: { atMost: 500 } },
  ];
}

const benchmark: Benchmark = async (scale) => {
  const bytes = Number(process.env.TASK_REPLAY_IMPORT_BYTES ?? (scale === 1 ? BYTES : MOST_BYTES));
  const figures: Figure[] = [];
  for (const shape of Object.keys(SHAPES) as Shape[]) {
    const at = async (size: number): Promise<Figure[]> =>
      timeAndMemory(nameOf(shape, size), await imports(shape, size));
    figures.push(
      ...(scale === 1 ? await againstParsing(shape, bytes) : growth(await at(bytes / scale), await at(bytes), scale)),
    );
  }
  return figures;
};

export default benchmark;
