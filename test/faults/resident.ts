// The process that `attempt exec` leaves behind must never be noticed, but by its speed.
import assert from 'node:assert/strict';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { docker } from '../../scripts/rig/engine-images.ts';
import { waitFor } from '../../scripts/rig/system.ts';
import type { Rig, Scenario } from './rig.ts';
import { webTask } from './tasks.ts';

/** Only a command line that takes the attempt up by itself says this. */
const TAKING_UP = 'Preparing the working copy';

async function attemptWithResident(rig: Rig) {
  const task = await webTask(rig);
  await rig.write('web', { 'snapshot/.gitignore': '.env\ndata\n' });
  const { attempt, workingCopy } = await rig.must('attempt', 'start', task);
  const start = (command: string, ...flags: string[]) => rig.start('attempt', 'exec', attempt, command, ...flags);
  const exec = async (command: string) => (await rig.must('attempt', 'exec', attempt, command)).output as string;
  /** Has a resident answer, straight after the command that starts it, and gives its process id. */
  const resident = async () => {
    await exec('true');
    assert.deepEqual(await start('true').ended, { stdout: '\n', stderr: '', exitCode: 0 });
    const [only, ...others] = await rig.residents();
    assert.deepEqual(others, []);
    return only!.pid;
  };
  return { attempt, workingCopy, start, exec, resident };
}

export const residentCommands: Scenario = async (rig) => {
  const { attempt, workingCopy, start, exec, resident } = await attemptWithResident(rig);
  const pid = await resident();
  await writeFile(join(workingCopy, 'saved'), 'by hand\n');
  const failed = await start(String.raw`cat saved; printf '\033[2J'; echo made >made; exit 7`).ended;
  assert.deepEqual(failed, { stdout: 'by hand\n␛[2J\n', stderr: '', exitCode: 1 });
  assert.equal(await readFile(join(workingCopy, 'made'), 'utf8'), 'made\n');

  const slow = start('touch begun; exec sleep 300', '--json');
  const [container = ''] = await rig.containers();
  await waitFor('the command to begin', async () => (await docker(rig.host, 'top', container)).includes('sleep 300'));
  assert.equal((await rig.try('attempt', 'exec', attempt, 'true')).json.error.code, 'in-use');
  slow.child.kill('SIGINT');
  const { output, files } = JSON.parse((await slow.ended).stdout);
  assert.deepEqual([output.trim(), files[0].path], ['[The command was ended: it was cancelled.]', 'begun']);

  await exec('mkdir data; cd data; seq 600 | xargs touch');
  await exec('rm data/??*');

  // All is stored by the time that a command has answered.
  await exec('echo key >.env; echo script >/tmp/repro.sh');
  assert.deepEqual(
    (await rig.residents()).map((each) => each.pid),
    [pid],
  );
  process.kill(pid, 'SIGKILL');
  await docker(rig.host, 'rm', '--force', container);
  assert.equal(await exec('cat .env /tmp/repro.sh made; ls data/1'), 'key\nscript\nmade\ndata/1\n');
  await rig.must('attempt', 'stop', attempt);
  return 'a resident ran, failed and cancelled commands as the command line does, and its death lost nothing';
};

export const staleResidents: Scenario = async (rig) => {
  const { attempt, workingCopy, start, exec, resident } = await attemptWithResident(rig);
  await exec('echo one >kept');
  const upsets = [
    async () => docker(rig.host, 'rm', '--force', ...(await rig.containers())),
    () => rm(workingCopy, { recursive: true }),
    () => rig.must('attempt', 'exec', attempt, 'true', '--sandbox=docker'),
  ];
  for (const upset of upsets) {
    await resident();
    await upset();
    const { stdout, stderr } = await start('cat kept').ended;
    assert.deepEqual([stdout, stderr.includes(TAKING_UP)], ['one\n', true], String(upset));
  }
  await resident();
  await rig.must('attempt', 'stop', attempt);
  await waitFor('the resident to end', async () => (await rig.processes()).length === 0, 5000);
  return 'a resident stood back when its container, working copy or attempt had been taken';
};
