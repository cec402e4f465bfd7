import { expect, test } from 'vitest';
import { resolveTask } from '../../src/formats/tasks.ts';
import { exec } from '../../src/sandbox/exec.ts';
import { BUSYBOX_IMAGE, docker } from '../support/engine.ts';
import { folderWith } from '../support/files.ts';
import { dockerContext, filesOf, patchOf, taskJson } from './support.ts';

const BUG = { 'bug.patch': patchOf('sum.js', 'HIDDEN fix', 'the bug'), 'grader/a.spec.ts': 'HIDDEN', 'issue.md': '' };

async function open(files: Record<string, string>) {
  const context = await dockerContext();
  const task = await resolveTask(await folderWith({ ...BUG, ...files }));
  const environment = await task.environment(context);
  const container = await context.sandbox.start({ ...environment.container, role: 'test' }, context);
  const run = async (command: string) => (await exec(container, command, { cwd: environment.workdir })).output;
  return { environment, run, snapshot: await filesOf((await task.snapshot(context)).folder) };
}

test("a devcontainer.json is honoured, and its Dockerfile's context holds nothing hidden", async () => {
  const { environment, run, snapshot } = await open({
    'task.json': taskJson({ bug: 'bug.patch', setup: 'echo set up >> order.txt', notes: 'HIDDEN' }),
    'snapshot/sum.js': 'HIDDEN fix\n',
    '.devcontainer/Dockerfile': `FROM ${BUSYBOX_IMAGE}\nARG WORD\nENV WORD=$WORD\nCOPY . /context\n`,
    '.devcontainer/devcontainer.json': JSON.stringify({
      build: { dockerfile: 'Dockerfile', context: '..', args: { WORD: 'built' } },
      containerEnv: { PHRASE: '${containerEnv:WORD} here' },
      remoteUser: '1000',
      workspaceFolder: '/workspaces/shop',
      postCreateCommand: 'echo created > order.txt',
      initializeCommand: 'exit 1',
    }),
  });
  expect(environment.warnings).toEqual([expect.stringContaining('"initializeCommand" is not used')]);
  expect(
    await run('echo "$PHRASE"; id -u; pwd; touch sum.js; cat /context/snapshot/sum.js; grep -rl HIDDEN /context .'),
  ).toBe('built here\n1000\n/workspaces/shop\nthe bug\n');
  expect(snapshot).toEqual({ 'order.txt': 'created\nset up\n', 'sum.js': 'the bug\n' });
});

test("a dev container has its Compose service, its image's label, its features in order, and every lifecycle command", async () => {
  const label = JSON.stringify({
    remoteUser: '1000',
    remoteEnv: { FROM_LABEL: 'yes' },
    onCreateCommand: 'echo label >> order.txt',
  });
  const feature = (id: string, more: object) => JSON.stringify({ id, version: '1.0.0', ...more });
  const { environment, run, snapshot } = await open({
    'task.json': taskJson({ bug: 'bug.patch' }),
    'snapshot/sum.js': 'HIDDEN fix\n',
    '.devcontainer/Dockerfile': `FROM ${BUSYBOX_IMAGE}\nLABEL devcontainer.metadata='${label}'\n`,
    '.devcontainer/compose.yaml': `services:
      main: { build: ., environment: [FLAGS=--base] }
      web: { image: "${BUSYBOX_IMAGE}", command: httpd -f -p 8080 -h /etc, ports: [8080] }
      unused: { image: "${BUSYBOX_IMAGE}" }`,
    '.devcontainer/second/devcontainer-feature.json': feature('second', {
      postCreateCommand: 'echo feature >> order.txt',
      privileged: true,
    }),
    '.devcontainer/second/install.sh': '#!/bin/sh\necho "second $TOOLS" >> /installed\n',
    '.devcontainer/tool/devcontainer-feature.json': feature('tool', {
      options: { word: { type: 'string', default: 'a' }, 'other-word': { type: 'string', default: 'b' } },
      containerEnv: { TOOLS: '/opt/tools', PATH: '/opt/first:${PATH}' },
    }),
    '.devcontainer/tool/install.sh':
      '#!/bin/sh\necho "$WORD $OTHER_WORD $_REMOTE_USER $_CONTAINER_USER_HOME" >> /installed\n',
    '.devcontainer/devcontainer.json': JSON.stringify({
      dockerComposeFile: 'compose.yaml',
      service: 'main',
      runServices: ['web'],
      features: { './second': {}, './tool': { word: 'chosen' } },
      overrideFeatureInstallOrder: ['./tool'],
      containerEnv: { FLAGS: '${containerEnv:FLAGS} --own' },
      remoteEnv: { PATH: '${containerEnv:PATH}:${containerEnv:TOOLS}/bin', FLAGS: '${containerEnv:FLAGS} --more' },
      postCreateCommand: 'echo ${containerEnv:NOPE:own} >> order.txt',
      postStartCommand: 'sleep 1; echo started > /tmp/started',
      postAttachCommand: ['touch', 'attached'],
    }),
  });
  expect(snapshot['order.txt']).toBe('label\nfeature\nown\n');
  expect(
    await run(
      'cat /installed /tmp/started; id -u; echo $FROM_LABEL $PATH $FLAGS; wget -qO- web:8080/passwd | cut -c-4',
    ),
  ).toBe(
    'chosen b 1000 /root\nsecond /opt/tools\nstarted\n1000\nyes /opt/first:/bin:/opt/tools/bin --base --own --more\nroot\n',
  );
  expect(Object.keys(environment.container.services ?? {})).toEqual(['web']);
  expect(environment.onAttach).toBe("'touch' 'attached'");
  expect(environment.warnings).toEqual([expect.stringContaining('"privileged" is not used')]);
});

test('a snapshot in an image keeps its dependencies, and no layer keeps its history or its fixed code', async () => {
  const image = 'task-replay-test-image-snapshot';
  const files = { 'app/sum.js': 'HIDDEN fix\n', 'app/history': 'HIDDEN', 'app/modules': 'dependency\n' };
  const steps = 'mkdir .git node_modules && mv history .git && mv modules node_modules';
  await docker(
    'build',
    '--tag',
    image,
    await folderWith({ ...files, Dockerfile: `FROM ${BUSYBOX_IMAGE}\nCOPY app /srv\nRUN cd /srv && ${steps}\n` }),
  );
  const { environment, run, snapshot } = await open({
    'task.json': taskJson({ snapshot: { image, path: '/srv' }, bug: 'bug.patch' }),
  });
  expect(snapshot).toEqual({ 'sum.js': 'the bug\n' });
  expect(await run('ls -A; cat sum.js node_modules/modules')).toBe('node_modules\nsum.js\nthe bug\ndependency\n');
  const layers = async (name: string) =>
    (await docker('inspect', '--format', '{{range .RootFS.Layers}}{{println .}}{{end}}', name)).trim().split('\n');
  const [ours, theirs] = await Promise.all([layers(environment.container.image.id), layers(image)]);
  expect(ours.filter((layer) => theirs.slice(-2).includes(layer))).toEqual([]);
});

test('a service whose command fails is reported at once, with what it printed', { timeout: 60_000 }, async () => {
  const db = { image: BUSYBOX_IMAGE, command: ['sh', '-c', 'echo no data folder; exit 7'], ports: ['5432'] };
  const task = taskJson({ environment: { image: BUSYBOX_IMAGE }, services: { db } });
  await expect(open({ 'task.json': task, 'snapshot/sum.js': '' })).rejects.toThrow(
    /exited with code 7\.\nno data folder/,
  );
});
