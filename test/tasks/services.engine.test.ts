import { randomUUID } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';
import { makePostgresImage } from '../../scripts/rig/engine.ts';
import { LiveAttempt } from '../../src/attempt/live-attempt.ts';
import { inContainer } from '../../src/environment/image-commands.ts';
import { servicesOf } from '../../src/environment/services.ts';
import { resolveTask } from '../../src/formats/tasks.ts';
import { packageFile } from '../../src/host/package-files.ts';
import { exec } from '../../src/sandbox/exec.ts';
import { containersOf, docker, engineHost } from '../support/engine.ts';
import { folderWith } from '../support/files.ts';
import { newContext } from '../support/store.ts';

test('the example with a dev container and Postgres goes through an attempt, with the same seeded data in each run', async () => {
  const context = await newContext({ kind: 'docker', dockerHost: engineHost() });
  await makePostgresImage(engineHost());
  const attempt = await LiveAttempt.start(context, await resolveTask(packageFile('examples', 'guestbook')));
  onTestFinished(() => attempt.close());
  const { blobs } = context.store;

  const emptyIt = `node -e "require('./db/pool.js').query('DELETE FROM entries').then(({ rowCount }) => console.log(rowCount))"`;
  const ran = await attempt.run(`${emptyIt}; DATABASE_URL=\${DATABASE_URL/@db/@localhost:5433} ${emptyIt}`);
  expect(ran.output).toBe('3\n0\n');
  expect(await blobs.getText((await attempt.userTool()).output)).toContain('Lovely view');
  await attempt.run("sed -i 's/id LIMIT/id DESC LIMIT/' server.js");
  const { grading } = await attempt.grade({ evidence: 'none' });
  expect(grading.verdict, grading.tests[0]?.failure ?? grading.reason).toBe('pass');
  expect(await blobs.getText(grading.log)).toMatch(/--- db ---[^]*ready to accept connections/);

  await attempt.close();
  const left = await docker('ps', '--quiet', '--filter', `label=task-replay.attempt=${attempt.id}`);
  expect(left).toBe('');
  await context.sandbox.dispose();
  expect(await containersOf(context.store.id)).toEqual([]);
});

test.each([
  ['is made once', "SELECT 'a fixed text';", true],
  ['is made anew where a first script reads the clock', 'SELECT now();', false],
  ['is made anew where a first script reads another', '\\i /dev/null', false],
])("a stock database's first data %s, and no start meets what another wrote", async (_, query, isKept) => {
  const context = await newContext({ kind: 'docker', dockerHost: engineHost() });
  await makePostgresImage(engineHost());
  const folder = await folderWith({
    'first.sql': `CREATE TABLE first AS SELECT gen_random_uuid() AS id; -- ${randomUUID()}\n${query}\n`,
  });
  const volumes = ['./first.sql:/docker-entrypoint-initdb.d/first.sql'];
  const db = { image: 'postgres:15', environment: { POSTGRES_PASSWORD: 'test' }, volumes };
  const idsAtAStart = async () => {
    const { services } = await servicesOf(context, [{ services: { db }, folder, locate: (path) => path }]);
    return inContainer(context, { image: services!.db!.image, role: 'app', services }, async (app) => {
      const psql = ['psql', '-U', 'postgres', '-qAt', '-c', 'DELETE FROM first RETURNING id'];
      return (await exec(app.services!.db!, psql)).output;
    });
  };
  const ids = [await idsAtAStart(), await idsAtAStart()];
  expect(ids).toEqual([expect.stringMatching(/^[\w-]{36}\n$/), expect.stringMatching(/^[\w-]{36}\n$/)]);
  expect(ids[0] === ids[1]).toBe(isKept);
});
