// SIGKILL at random moments. No step that was shown is lost, the store opens, and the work can be resumed.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { watch } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { timed, type Rig, type Scenario } from './rig.ts';
import { chatLogs, shellTask, webTask } from './tasks.ts';

/** Each check reads the whole attempt, and an agent has a limit of calls. */
const KILLS_AN_ATTEMPT = 10;

/** An MCP client, which knows just what it was shown. A call gives nothing once the server has gone. */
async function mcpClient(rig: Rig, attempt: string) {
  const server = rig.start('mcp', '--attempt', attempt);
  const lines = createInterface({ input: server.child.stdout })[Symbol.asyncIterator]();
  let id = 0;
  const ask = async (method: string, params: object) => {
    server.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: ++id, method, params })}\n`);
    const { value } = await lines.next();
    return value && JSON.parse(value).result;
  };
  await ask('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'a', version: '1' } });
  return { ...server, shell: (command: string) => ask('tools/call', { name: 'shell', arguments: { command } }) };
}

/** Changes several files, so that a kill can fall between them, and prints enough for a blob. */
export const stepCommand = (name: string) => `for f in a b c; do echo ${name} >>$f.log; done; seq 5000; echo ${name}`;

/** Each shown command is in the journal, and the files hold the work of the journal's commands and of no other. */
export async function assertResumes(rig: Rig, attempt: string, shown: string[]) {
  const { output } = await rig.must('attempt', 'exec', attempt, 'cat a.log b.log c.log; true');
  const steps: any[] = (await rig.must('show', attempt)).steps;
  const recorded = steps.filter(({ files, text }) => files && text?.startsWith('for f'));
  const names = recorded.map(({ output }) => output.trimEnd().split('\n').at(-1));
  assert.deepEqual(
    shown.filter((name) => !names.includes(name)),
    [],
    'steps that were shown are lost',
  );
  assert.deepEqual(
    steps.filter(({ kind }) => kind === 'edit'),
    [],
    'nobody edited',
  );
  assert.deepEqual(output.match(/^step-.*/gm) ?? [], [...names, ...names, ...names]);
}

export const killAttempts: Scenario = async (rig) => {
  const task = await shellTask(rig);
  let [attempt, shown] = ['', [] as string[]];
  let [steps, answered, firstMs] = [0, 0, 1000];
  for (let round = 0; round < rig.rounds; round++) {
    if (round % KILLS_AN_ATTEMPT === 0) [{ attempt }, shown] = [await rig.must('attempt', 'start', task), []];
    const client = await mcpClient(rig, attempt);
    const call = async () => {
      const name = `step-${steps++}`;
      const result = await client.shell(stepCommand(name));
      if (!result) return;
      assert.equal(result.isError, false, JSON.stringify(result));
      shown.push(name);
      answered++;
    };
    // The first call also resumes the attempt and starts its container.
    let lastMs = firstMs;
    for (let n = 0, calls = Math.floor(rig.random() * 4); n < calls; n++) {
      [, lastMs] = await timed(call);
      if (n === 0) firstMs = lastMs;
    }
    await Promise.all([call(), client.killAfter(rig.random() * lastMs)]);
    await assertResumes(rig, attempt, shown);
    await rig.assertNothingLeft();
  }
  return `${rig.rounds} kills; ${answered} of ${steps} steps were shown, and none was lost`;
};

/** The server works in the container that `attempt exec` left, and is killed once its command has changed the files. */
export const killInLeftContainer: Scenario = async (rig) => {
  const { attempt } = await rig.must('attempt', 'start', await shellTask(rig));
  await rig.must('attempt', 'exec', attempt, 'true');
  const client = await mcpClient(rig, attempt);
  await client.shell('true');
  await Promise.all([client.shell(`${stepCommand('step-1')}; sleep 20`), client.killAfter(3000)]);
  await assertResumes(rig, attempt, []);
  return "the killed command's changes went with it";
};

type Command = ReturnType<Rig['start']>;

/** Kills commands at random moments of a stretch of their work. Only a kill that finds its command running counts. */
function killer(rig: Rig, stretchMs: number, begins?: (command: Command) => Promise<unknown>) {
  const state = {
    kills: 0,
    async strike(...args: string[]) {
      const command = rig.start(...args);
      await Promise.race([begins?.(command), command.ended]);
      const [said, ms] = await timed(() => command.killAfter(rig.random() * stretchMs));
      if (said.exitCode === null) state.kills++;
      else {
        assert.equal(said.exitCode, 0, said.stderr);
        stretchMs = ms;
      }
      return said;
    },
  };
  return state;
}

const firstChangeIn = (folder: string) => (command: Command) => {
  const watcher = watch(folder);
  return Promise.race([once(watcher, 'change'), command.ended]).finally(() => watcher.close());
};

const SHOWN_RESULT = /\): (pass|fail)\./g;

async function firstResult({ child, said }: Command) {
  while (!said.stderr.match(SHOWN_RESULT)) await once(child.stderr, 'data');
}

export const killImports: Scenario = async (rig) => {
  const FILES = 20;
  const first = await chatLogs(rig, 'first', FILES);
  const [, wholeMs] = await timed(() => rig.must('import', first));
  // Most of an import is Node starting.
  const importer = killer(rig, wholeMs / 5, firstChangeIn(join(rig.store, 'attempts')));
  let cut = 0;
  for (let round = 0; importer.kills < rig.rounds; round++) {
    const folder = await chatLogs(rig, `logs-${round}`, FILES);
    await importer.strike('import', folder);
    const again = await rig.must('import', folder);
    assert.deepEqual(again.problems, []);
    const statuses = new Set(again.attempts.map(({ status }: any) => status));
    assert.ok(!statuses.has('updated'), 'an attempt was stored in part');
    if (statuses.size > 1) cut++;
    const { attempts, problems } = await rig.must('attempts');
    assert.deepEqual([attempts.length, problems], [FILES * (round + 2), []]);
    const last = again.attempts.findLast(({ status }: any) => status === 'unchanged') ?? again.attempts[0];
    assert.equal((await rig.must('show', last.id)).steps.length, 21);
    await rig.assertNothingLeft();
  }
  assert.ok(cut >= Math.floor(rig.rounds / 10), `only ${cut} kills fell among the files`);
  return `${rig.rounds} kills, ${cut} of them between a first file and a last`;
};

const killRunsOf =
  (taskOf: (rig: Rig) => Promise<string>): Scenario =>
  async (rig) => {
    const args = ['run', await taskOf(rig), '--baseline=nothing,solution'];
    const [, wholeMs] = await timed(() => rig.must(...args, '--workers=2'));
    let [resumed, results] = [0, 0];
    // In turn: between one worker's first result and its last, and at any moment of two workers.
    const [late, any] = [killer(rig, wholeMs / 3, firstResult), killer(rig, wholeMs)];
    while (late.kills + any.kills < rig.rounds) {
      const { stderr } = await (late.kills > any.kills
        ? any.strike(...args, '--workers=2')
        : late.strike(...args, '--workers=1'));
      const run = /^Run (\S+)\./m.exec(stderr)?.[1];
      const stored = async () => {
        const { attempts, problems } = await rig.must('attempts');
        assert.deepEqual(problems, []);
        return (attempts as any[]).filter((attempt) => run && attempt.run === run);
      };
      const [before, shown] = [await stored(), stderr.match(SHOWN_RESULT) ?? []];
      assert.ok(before.length >= shown.length, `a result that was shown is lost:\n${stderr}`);
      const { attempts } = await rig.must(...(run ? ['run', '--resume', run] : args));
      assert.deepEqual(
        attempts.map(({ verdict }: any) => verdict),
        ['fail', 'pass'],
      );
      const after = await stored();
      assert.equal(after.length, run ? 2 : 0);
      for (const { id, createdAt } of before)
        assert.equal(after.find((attempt) => attempt.id === id)?.createdAt, createdAt, 'finished work was done again');
      await rig.assertNothingLeft();
      resumed += Number(Boolean(run));
      results += shown.length;
    }
    return `${rig.rounds} kills; ${resumed} runs resumed, and ${results} shown results kept`;
  };

export const killRuns = killRunsOf(shellTask);
export const killBrowserRuns = killRunsOf(webTask);
