// The moments that a random kill seldom hits, made by hand.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LiveAttempt } from '../../src/attempt/live-attempt.ts';
import { UnrecordedChange } from '../../src/attempt/unrecorded-change.ts';
import { WorkingCopy } from '../../src/attempt/working-copy.ts';
import { git, GitError } from '../../src/host/git.ts';
import { isRunning } from '../../src/host/owner.ts';
import { partialPath } from '../../src/host/partial.ts';
import { clearLeftovers } from '../../src/store/leftovers.ts';
import { folderWith, writeFiles } from '../support/files.ts';
import { newContext, newStore, tinyTask } from '../support/store.ts';

test("a dead process's partial files are cleared, and a living one's stay", async () => {
  const [{ folder }, temp] = [await newStore(), await folderWith()];
  vi.stubEnv('TMPDIR', temp).stubEnv('TEMP', temp);
  onTestFinished(() => void vi.unstubAllEnvs());
  const dead = spawnSync(process.execPath, ['--version']).pid;
  const places = ['.', 'attempts/.writing', 'blobs', 'checkpoints.git', 'cache/snapshots', 'runs/a/patches'];
  const [folders, living] = [[temp, ...places.map((place) => join(folder, place))], partialPath('a')];
  for (const place of folders)
    await writeFiles(place, { [living]: '', [`${living.replace(`-${process.pid}.`, `-${dead}.`)}/inside`]: '' });
  await clearLeftovers(folder);
  for (const place of folders)
    expect((await readdir(place)).filter((name) => name.endsWith('.partial'))).toEqual([living]);
});

test.runIf(process.platform === 'linux')('a killed process that nobody has waited for is not running', async () => {
  const parent = spawn('sh', ['-c', 'sleep 60 & echo $!; exec sleep 60']);
  onTestFinished(() => void parent.kill());
  const pid = Number((await once(parent.stdout, 'data'))[0]);
  await expect.poll(() => readFile(`/proc/${parent.pid}/comm`, 'utf8'), { timeout: 20_000 }).toBe('sleep\n');
  expect(isRunning(pid)).toBe(true);
  process.kill(pid, 'SIGKILL');
  await expect.poll(() => isRunning(pid), { timeout: 20_000 }).toBe(false);
});

async function brokenOff() {
  const context = await newContext();
  const attempt = await LiveAttempt.start(context, await tinyTask());
  await attempt.close();
  const { store } = context;
  const { workingCopy: folder, snapshot } = attempt;
  const copy = await WorkingCopy.open(store, folder, snapshot, snapshot);
  const write = ['page.html', 'new/whole', 'new/edited'].map(
    (path) => ({ path, mode: 'file', content: Buffer.from('By the command\n') }) as const,
  );
  const after = await store.checkpoints.withChanges(snapshot, { remove: ['server.js'], write });
  const changes = await store.checkpoints.objects.diff(snapshot, after);
  await new UnrecordedChange(copy, store.checkpoints.objects).note(snapshot, changes);
  await copy.change(changes);
  const resumed = async () => {
    const again = await LiveAttempt.resume(context, attempt.id);
    await again.close();
    return again;
  };
  return { attempt, folder, after, resumed };
}

test("the files of a command that has no step are taken back, and a person's edit since is kept", async () => {
  const { folder, resumed } = await brokenOff();
  await writeFile(join(folder, 'page.html'), 'By the com');
  await writeFile(join(folder, 'new', 'edited'), 'By a person\n');
  const attempt = await resumed();
  expect(await attempt.changedFiles()).toEqual([{ path: 'new/edited', change: 'added' }]);
  expect(await readFile(join(folder, 'page.html'), 'utf8')).toBe('<h1>Helo</h1>\n');
});

test('they stay once its step is in the journal', async () => {
  const { attempt, after, resumed } = await brokenOff();
  await attempt.journal.append({ kind: 'command', actor: 'agent', text: 'a', checkpoint: after });
  const again = await resumed();
  expect([again.checkpoint, again.journal.outlines.length]).toEqual([after, 1]);
});

test.skipIf(process.platform === 'win32')('git that is killed, or has no disk, has not refused its input', async () => {
  const cwd = await folderWith();
  const alias = (script: string) =>
    git(['-c', `alias.try=!${script}`, 'try'], { cwd }).catch((error: unknown) => error);
  expect(await alias('exit 1')).toBeInstanceOf(GitError);
  expect(await alias('kill -9 $PPID')).toMatchObject({ code: 'git-killed' });
  expect(await alias('echo "error: a: No space left on device" >&2; exit 1')).toMatchObject({
    code: 'store-unwritable',
  });
});
