import fc from 'fast-check';
import { symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { interpolate, readCompose } from '../../src/environment/compose.ts';
import { isStockDatabase } from '../../src/environment/first-boot.ts';
import { layoutOf } from '../../src/formats/native/layout.ts';
import { taskServices } from '../../src/formats/native/services.ts';
import { folderWith } from '../support/files.ts';

const IMAGE = { id: 'image', entrypoint: ['start'], command: ['serve'], ports: [5432] };

async function servicesIn(files: Record<string, string>, fields: object) {
  const folder = await folderWith({ 'grader/a.spec.ts': 'HIDDEN', 'snapshot/a': '', ...files });
  await symlink(dirname(folder), join(folder, 'snapshot', 'link'));
  const written: string[] = [];
  const extend = async (base: object, { make }: any) => {
    await make({ changeFiles: (_: string, { write }: any) => written.push(...write.map(({ path }: any) => path)) });
    return base;
  };
  const context: any = { sandbox: { capabilities: { images: true }, image: async () => IMAGE, extend } };
  const layout = layoutOf(folder, { formatVersion: 1, id: 'a', title: 'a', ...fields });
  return { ...(await taskServices(context, layout, { folder: join(folder, 'snapshot'), key: '' })), written };
}

test("a Compose file's services get their variables, commands, names and files, and nothing of this machine", async () => {
  const compose = `x-base: &base { image: x, env_file: .env }
services:
  web: { build: . }
  debug: { image: x, profiles: [debug] }
  db:
    <<: *base
    container_name: shop-db
    environment: ['USER=\${NAME}', 'COST=$$5', 'FROM_HOST=\${HOME:-unset}', UNSET]
    command: serve -c "max connections=9"
    privileged: true
    volumes: [data:/data, ./seed:/init:ro, /var/run/docker.sock:/s, ../grader:/g, ../../..:/up, ./link:/l]
  mail: { image: x, ports: ['8025'], depends_on: { db: { condition: service_healthy } } }
`;
  const files = { 'snapshot/compose.yaml': compose, 'snapshot/.env.example': 'NAME=ann\n', 'snapshot/seed/a.sql': '' };
  const { services, warnings, written } = await servicesIn(files, { compose: { file: 'snapshot/compose.yaml' } });
  expect(Object.keys(services!)).toEqual(['db', 'mail']);
  expect(services!.db!.env).toEqual({ NAME: 'ann', USER: 'ann', COST: '$5', FROM_HOST: 'unset' });
  expect(services).toMatchObject({
    db: { hostnames: ['db', 'shop-db'], boot: { command: ['start', 'serve', '-c', 'max connections=9'] } },
    mail: {
      boot: { command: ['start', 'serve'], after: ['db'] },
      health: { command: expect.stringContaining('1F59') },
    },
  });
  expect(written).toEqual(['init/a.sql']);
  expect(warnings).toEqual([
    'The service db is not given privileged, /var/run/docker.sock, ../grader, ../../.., ./link.',
  ]);
});

test.each([
  [{ a: { image: 'x' }, b: { image: 'x' } }, 'a and b both listen on port 5432'],
  [{ a: { image: 'x', depends_on: ['a'] } }, 'wait for each other'],
  [{ a: { build: '.' } }, 'holds nothing hidden'],
])('services that cannot run are refused: %j', async (services, message) => {
  await expect(servicesIn({}, { services })).rejects.toThrow(message);
});

test('a broken Compose file is named, with its cause', async () => {
  const folder = await folderWith({
    'a.yaml': 'services: { db: { image: "${TAG:?}" } }',
    'b.yaml': 'services: { db: { ports: 1 } }',
  });
  await expect(readCompose([join(folder, 'a.yaml')])).rejects.toThrow(/a\.yaml.*needs the variable TAG/);
  await expect(readCompose([join(folder, 'b.yaml')])).rejects.toThrow(/b\.yaml.*services\.db\.ports/);
});

test('a doubled dollar stays a dollar, and a value is never expanded again', () => {
  const holds = (text: string) =>
    interpolate(text.replaceAll('$', '$$$$'), {}) === text && interpolate('${A}', { A: text }) === text;
  fc.assert(fc.property(fc.string({ unit: fc.constantFrom('$', '{', '}', 'A', ':-', ' ') }), holds), { seed: 16 });
});

test.each([
  ['docker-entrypoint.sh postgres -c fsync=off', 'postgres', true],
  ['/usr/local/bin/docker-entrypoint.sh --character-set-server=utf8mb4', 'mysqld', true],
  ['docker-entrypoint.sh --init-file /rows.sql', 'mysqld', false],
  ['docker-entrypoint.sh --replSet rs0', 'mongod', false],
  ['docker-entrypoint.sh sh ./start-and-fill.sh', 'postgres', false],
  ['/own-start.sh postgres', 'postgres', false],
])('"%s", in an image of %s, may start from its first files: %s', (line, program, may) => {
  expect(isStockDatabase(line.split(' '), { command: [program] })).toBe(may);
});
