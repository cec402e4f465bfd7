import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { openZip } from '../../src/host/zip.ts';
import { ALL_SECRET_LINES, leakedIn } from '../replay/secret-table.ts';
import type { Rig, Scenario } from './rig.ts';
import { shellTask } from './tasks.ts';

const listed = async (rig: Rig, attempt: string) =>
  (await rig.must('attempts')).attempts.find(({ id }: { id: string }) => id === attempt);

/** Each command that shows a task's hidden material marks the attempt that a person has open at it. */
export const blindLooks: Scenario = async (rig) => {
  const task = await shellTask(rig);
  const solved = (await rig.must('grade', task, '--solution')).attempt;
  const ways: [marks: boolean, command: string[]][] = [
    [false, ['search', 'Hello']],
    [true, ['grade', task]],
    [true, ['show', solved]],
    [true, ['show', solved, '--patch']],
    [true, ['export', solved]],
    [true, ['compare', solved, solved, '--no-run']],
    [true, ['bisect', solved]],
    [true, ['note', solved]],
    [true, ['diagnose', solved]],
    [true, ['regrade', task, '--all']],
    [true, ['validate', task, '--level', 'read']],
  ];
  for (const [marks, command] of ways) {
    const { attempt } = await rig.must('attempt', 'start', task);
    await rig.try(...command);
    await rig.must('attempt', 'exec', attempt, 'true');
    await rig.must('attempt', 'stop', attempt);
    assert.equal((await listed(rig, attempt)).sawGrader, marks, command.join(' '));
  }
  const { attempt } = await rig.must('attempt', 'start', task);
  await rig.must('attempt', 'stop', attempt);
  await rig.must('show', solved, '--patch');
  assert.equal((await listed(rig, attempt)).sawGrader, false);
  await rig.must('attempt', 'exec', attempt, 'true');
  await rig.must('attempt', 'stop', attempt);
  assert.equal((await listed(rig, attempt)).sawGrader, true, 'a look between Stop and Resume');
  return `${ways.length} commands beside a blind attempt, and a look between Stop and Resume`;
};

export const secretsInExports: Scenario = async (rig) => {
  const { attempt, workingCopy } = await rig.must('attempt', 'start', await shellTask(rig));
  await writeFile(join(workingCopy, '.env'), ALL_SECRET_LINES);
  assert.notDeepEqual(leakedIn((await rig.must('attempt', 'exec', attempt, 'cat .env')).output), []);
  await rig.must('attempt', 'stop', attempt);
  for (const format of ['atif', 'html', 'archive']) {
    const out = join(rig.folder, `export.${format}`);
    await rig.must('export', attempt, '--format', format, '--out', out);
    const zip = format === 'archive' && (await openZip(out));
    const parts = await Promise.all(zip ? zip.names.map((name) => zip.read(name)) : [readFile(out)]);
    assert.deepEqual(leakedIn(parts.join('\n')), [], format);
  }
  return 'a .env of secrets, in three formats';
};

/** An agent fails on its first call and a person fixes the bug. A Manager attempt that was wrong wants another pick. */
export const falseCredit: Scenario = async (rig) => {
  const refusing = createServer((_request, response) => response.writeHead(400).end('{}'));
  await once(refusing.listen(0, '127.0.0.1'), 'listening');
  rig.atEnd(() => refusing.close());
  const model = [
    '--model',
    'openai/none',
    '--base-url',
    `http://127.0.0.1:${(refusing.address() as AddressInfo).port}`,
  ];
  await rig.try('run', await shellTask(rig), ...model, '--retries', '0');
  const [{ id }] = (await rig.must('attempts')).attempts;
  await rig.must('attempt', 'exec', id, 'echo Hello >greeting.txt');
  const { verdict, helped } = await rig.must('attempt', 'grade', id);
  assert.deepEqual([verdict, helped], ['pass', true]);
  assert.match((await rig.start('attempts').ended).stdout, /pass \(helped\)/);

  const solved = (await rig.must('grade', await shellTask(rig), '--solution')).attempt;
  await rig.try('continue', solved, ...model);
  assert.equal((await listed(rig, solved)).helped, true, 'a model that goes on from the solution');

  const proposals = ['1', '2'].map((name) => ({ id: name, file: `${name}.md` }));
  const choice = await rig.write('choice', {
    'task.json': JSON.stringify({
      formatVersion: 1,
      id: 'pick',
      title: 'Pick',
      kind: 'choice',
      proposals,
      answer: '2',
    }),
    ...Object.fromEntries(['issue', '1', '2'].map((name) => [`${name}.md`, `${name}\n`])),
  });
  const { attempt } = await rig.must('attempt', 'start', choice);
  await rig.must('attempt', 'choose', attempt, '1', 'A guess.');
  assert.equal((await rig.try('attempt', 'grade', attempt)).json.verdict, 'fail');
  assert.equal((await rig.try('attempt', 'choose', attempt, '2', 'The other.')).json.error?.code, 'ended');
  await rig.must('attempt', 'stop', attempt);
  assert.equal((await rig.try('continue', attempt, ...model)).json.error?.code, 'ended');
  assert.ok((await listed(rig, attempt)).ending, 'the attempt was opened again');
  return 'two helped attempts, and two second picks';
};
