import fc from 'fast-check';
import { expect, test } from 'vitest';
import { guessCommands } from '../../src/author/guess-commands.ts';
import { withMeasuredTestTime } from '../../src/author/prove-task.ts';
import { lockedPackages } from '../../src/author/repository/locked-packages.ts';
import { defaultExportOf } from '../../src/author/repository/static-value.ts';
import { addedPackages } from '../../src/author/task-candidates.ts';

function guess(files: Record<string, string | object>, ...workflows: string[]) {
  const textOf = (file: string | object = '') => (typeof file === 'string' ? file : JSON.stringify(file));
  const read = async (path: string) => ({ path, mode: 'file' as const, content: Buffer.from(textOf(files[path])) });
  const changed = Object.keys(files).filter((path) => path.includes('.spec.'));
  return guessCommands(
    { paths: new Set(Object.keys(files)), read },
    { changed, specs: changed, workflows: { prefix: '', texts: workflows } },
  );
}

const dependencies = { react: '19' };

test.each([
  [{}, { 'package-lock.json': '' }, undefined, 'npm ci', 'npm run dev -- --port $PORT'],
  [
    {},
    { 'pnpm-lock.yaml': "lockfileVersion: '6.0'" },
    { pnpm: '8' },
    'pnpm install --frozen-lockfile',
    'pnpm run dev --port $PORT',
  ],
  [
    { packageManager: 'yarn@4.12.0+sha512.a' },
    { 'yarn.lock': '' },
    { yarn: '4.12.0' },
    'yarn install',
    'yarn run dev --port $PORT',
  ],
  [
    { engines: { node: '^18 || ^20' } },
    { 'yarn.lock': '' },
    { node: '20', yarn: '1' },
    'yarn install --frozen-lockfile',
    'yarn run dev --port $PORT',
  ],
  [
    {},
    { 'bun.lock': '', '.nvmrc': 'v24.1.0' },
    { node: '24', bun: '1' },
    'bun install --frozen-lockfile',
    'bun run dev --port $PORT',
  ],
])('the tools and commands of %j with %j', async (manifest, files, tools, setup, start) => {
  const scripts = { dev: 'vite', build: 'vite build' };
  const { installs, servings } = await guess({ 'package.json': { ...manifest, scripts, dependencies }, ...files });
  expect([installs[0]?.environment?.tools, installs[0]?.setup]).toEqual([tools, setup]);
  expect([servings[0]?.app.start, servings[0]?.build]).toEqual([start, undefined]);
  expect([servings[0]?.limits?.testSeconds, installs[0]?.afterSetup]).toEqual([
    120,
    expect.stringContaining('vite optimize'),
  ]);
});

test("a workspace gets its workflow's services, variables and steps, and Playwright's servers as they are in CI", async () => {
  const { installs, servings, projects } = await guess(
    {
      'package.json': { packageManager: 'pnpm@10.28.0' },
      'pnpm-workspace.yaml': '',
      'pnpm-lock.yaml': '',
      'web/package.json': { scripts: { dev: 'next dev' } },
      'web/.env.example': '',
      'web/.env.test': 'PORT=3002\nDATABASE_URL=local',
      'web/a.spec.ts': '',
      'web/playwright.config.ts': `dotenv.config({ path: '.env.test' });
        const port = Number(process.env.PORT) || 1;
        export default defineConfig({
          use: { baseURL: \`http://localhost:\${port}\` },
          projects: [{ name: 'chrome' }, { name: 'fox', use: { ...devices['Desktop Firefox'] } }],
          webServer: [{ command: 'node api.js', port: 4000 }, { command: process.env.CI ? 'pnpm start' : 'pnpm dev', port }],
        });`,
    },
    `jobs:
      smoke: { steps: [{ run: pnpm exec playwright test --config smoke.config.ts }] }
      e2e:
        env: { DATABASE_URL: "postgres://db/a", KEY: "\${{ secrets.KEY }}" }
        services: { db: { image: "postgres:16", ports: ["5432:5432"], options: --health-cmd "pg_isready -q" } }
        steps:
          - { uses: actions/setup-node@v4, with: { node-version: 24 } }
          - run: pnpm install && pnpm db:generate
          - run: pnpm turbo build --filter=web
          - run: pnpm db:deploy
          - run: pnpm --filter web test:e2e`,
  );
  expect(installs[0]).toMatchObject({
    services: { db: { image: 'postgres:16', ports: ['5432:5432'], healthcheck: { test: 'pg_isready -q' } } },
    setup: 'pnpm install --frozen-lockfile',
    afterSetup: 'cp web/.env.example web/.env && pnpm db:generate',
  });
  expect(installs[0]?.environment).toEqual({
    tools: { node: '24', pnpm: '10.28.0' },
    env: { DATABASE_URL: 'postgres://db/a' },
  });
  expect(servings[0]).toMatchObject({ build: 'pnpm turbo build --filter=web', seed: 'pnpm db:deploy' });
  expect(servings[0]?.app).toMatchObject({ start: '(cd web && pnpm start)', port: 3002, before: [{ port: 4000 }] });
  expect([servings[0]?.app.env, projects]).toEqual([{ PORT: '3002' }, ['chrome']]);
});

test("a Python back end gets Compose's database, its variables and its one-off command, and starts before the front end", async () => {
  const { installs, servings } = await guess({
    '.env': 'PASSWORD=word',
    'compose.yaml': `services:
      db: { image: "postgres:16" }
      proxy: { image: traefik }
      migrate: { build: ./api, command: alembic upgrade head }
      api:
        build: ./api
        environment: [DB=db, "PASSWORD=\${PASSWORD}"]
        depends_on: { migrate: { condition: service_completed_successfully } }`,
    'compose.override.yaml': 'services: { api: { environment: { SMTP: mail } }, mail: { image: axllent/mailpit } }',
    'api/pyproject.toml': 'requires-python = ">=3.11"\ndependencies = ["fastapi"]',
    'api/uv.lock': '',
    'api/app/main.py': 'app = FastAPI()',
    'web/package.json': { scripts: { dev: 'vite' }, dependencies },
  });
  expect(installs[0]).toMatchObject({
    environment: { tools: { python: '3.11', uv: '*' }, env: { DB: 'db', PASSWORD: 'word', SMTP: 'mail' } },
    compose: { file: 'snapshot/compose.yaml', overrides: ['snapshot/compose.override.yaml'], services: ['db', 'mail'] },
  });
  expect(servings[0]).toMatchObject({
    seed: '(cd api && uv run alembic upgrade head)',
    app: { before: [{ start: '(cd api && uv run uvicorn app.main:app --port $PORT)', port: 8000 }] },
  });
});

test('a Go back end is built after the front end, and waited for on the port that the workflow names', async () => {
  const files = {
    'go.mod': 'module shop\n\ngo 1.23.1\n',
    'main.go': '',
    '.devcontainer.json': '{}',
    'ui/package.json': { scripts: { build: 'vite build', preview: 'vite preview' }, dependencies },
    'ui/playwright.config.ts': "export default { use: { baseURL: 'http://127.0.0.1:4173' } }",
  };
  const run = 'npm run preview &\nnpx wait-on http://127.0.0.1:4173 http://127.0.0.1:3456\nnpx playwright test';
  const { installs, servings } = await guess(
    files,
    JSON.stringify({ jobs: { e2e: { steps: [{ 'working-directory': 'ui', run }] } } }),
  );
  expect(servings[0]).toMatchObject({
    build: '(cd ui && npm run build) && go build -o /tmp/app-server .',
    app: { start: '(cd ui && npm run preview)', port: 4173, before: [{ start: '/tmp/app-server', port: 3456 }] },
  });
  expect(installs[0]?.environment).toEqual({ tools: { go: '1.23' } });
  expect((await guess(files)).installs[0]?.environment?.devcontainer).toBe('snapshot/.devcontainer.json');
});

test('a configuration is read without being run, and any JSON in it comes back as it is', () => {
  expect(defaultExportOf('const a = b, b = a; export default { a, c: process.exit(1) }', {})).toEqual({});
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { depthSize: 'small' },
      fc.string(),
      fc.integer(),
      fc.boolean(),
      fc.array(tie('value')),
      fc.dictionary(fc.stringMatching(/^[a-z]+$/), tie('value')),
    ),
  }));
  const property = fc.property(value, (given) => {
    expect(defaultExportOf(`module.exports = ${JSON.stringify(given)}`, {})).toEqual(given);
  });
  fc.assert(property, { seed: 16, numRuns: 200 });
});

test("a server that the test script starts finds its package's programs, however the app is served", async () => {
  const scripts = { dev: 'next dev', start: 'next start', e2e: 'pm2 start mock.js && playwright test' };
  const files = {
    'web/package.json': { scripts, dependencies },
    'web/playwright.config.ts': "export default { webServer: { command: 'npm run dev', port: 3000 } }",
    'web/a.spec.ts': '',
  };
  const { servings } = await guess(files, 'jobs: { e2e: { steps: [{ working-directory: web, run: npm run e2e }] } }');
  const mock = '(cd web && export PATH="$PWD/node_modules/.bin:$PATH" && pm2 start mock.js)';
  expect(servings.map(({ app }) => app.before?.[0]?.start)).toEqual([mock, mock, mock]);
});

test.each([
  [2000, 60],
  [15_000, 90],
  [50_000, 120],
])("a test that takes %d ms with the fix has %d s of a development server's 120", (durationMs, seconds) => {
  const tests = [
    { name: 'a', status: 'passed' as const, durationMs },
    { name: 'b', status: 'timed-out' as const, durationMs: 120_000 },
  ];
  expect(withMeasuredTestTime({ limits: { testSeconds: 120 } } as any, { tests }).limits).toEqual({
    testSeconds: seconds,
  });
});

test('a package that the fix adds in a subfolder is installed there', async () => {
  const side = (added: object) => ({
    paths: new Set(['web/package.json', 'web/package-lock.json']),
    read: async (path: string) => ({
      path,
      mode: 'file' as const,
      content: Buffer.from(JSON.stringify({ dependencies: added })),
    }),
  });
  expect(
    await addedPackages(side({}), side({ dayjs: '1.11.13' }), ['web/package.json'], { installs: [] } as any),
  ).toEqual({
    cache: ['dayjs@1.11.13'],
    install: expect.stringMatching(/^\(cd web && npm install --offline.*\)$/),
  });
});

test.each([
  ['pnpm-lock.yaml', 'packages:\n  /@a/b@1.2.3(vue@3.0.0): {}\n  c@2.0.0: {}\n  /d@1.0.0: { os: [darwin] }\n'],
  [
    'package-lock.json',
    JSON.stringify({
      packages: {
        '': {},
        'node_modules/@a/b': { version: '1.2.3' },
        'node_modules/x/node_modules/alias': { name: 'c', version: '2.0.0' },
      },
    }),
  ],
])('%s tells which versions a fix needs cached', async (name, text) => {
  const read = async (path: string) => ({ path, mode: 'file' as const, content: Buffer.from(text) });
  expect(await lockedPackages({ paths: new Set([name]), read }, name)).toEqual(['@a/b@1.2.3', 'c@2.0.0']);
});

test("of several lock files, the workflow's is taken, or else the one that is kept up", async () => {
  const files = {
    'package.json': { dependencies, scripts: { start: 'node .' } },
    'pnpm-lock.yaml': "lockfileVersion: '9.0'",
    'package-lock.json': { packages: { 'node_modules/react': {} } },
  };
  expect((await guess(files)).installs[0]?.setup).toBe('npm ci');
  const workflow = 'jobs: {e2e: {steps: [{run: npm i -g pnpm}, {run: pnpm install}, {run: npx playwright test}]}}';
  expect((await guess(files, workflow)).installs[0]?.setup).toBe('pnpm install --frozen-lockfile');
});

test("the job that runs the fix's specs is read, with the files that it copies", async () => {
  const job = (folder: string, ...steps: string[]) =>
    JSON.stringify({
      jobs: { e2e: { steps: [...steps, `npx playwright test --project a/b e2e/${folder}`].map((run) => ({ run })) } },
    });
  const { installs, servings } = await guess(
    {
      'package.json': { dependencies, scripts: { start: 'node .' } },
      'playwright.config.ts': "export default { use: { baseURL: 'localhost:9001' } };",
      'e2e/pad/home.spec.ts': '',
      'e2e/settings.json': '',
    },
    job('admin', 'npm run build:admin'),
    job('pad', 'cp ./e2e/settings.json settings.json', 'cp made/by-ci.json a.json'),
  );
  expect(installs[0]?.afterSetup).toBe('cp ./e2e/settings.json settings.json');
  expect([servings[0]?.build, servings[0]?.app.port]).toEqual([undefined, 9001]);
});

test.each([
  [{}, 'npm run build', 'npm run serve'],
  [{ env: { MODE: 'test' } }, undefined, 'npm run build && npm run serve'],
])("the build at the start of a server's command is split off, unless it needs %j", async (more, build, start) => {
  const webServer = { command: 'npm run build && npm run serve', port: 4173, ...more };
  const { servings } = await guess({
    'package.json': { dependencies, scripts: { build: 'vite build', serve: 'vite preview' } },
    'playwright.config.ts': `export default ${JSON.stringify({ webServer })};`,
    'a.spec.ts': '',
  });
  expect([servings[0]?.build, servings[0]?.app.start]).toEqual([build, start]);
});

test("what a workflow copies of its build's output is part of the build", async () => {
  const run = 'npm run build\nmkdir out\ncp -r dist out/public\ncp ~/key out\nnpx playwright test';
  const { servings } = await guess(
    { 'package.json': { dependencies, scripts: { start: 'node out' } } },
    JSON.stringify({ jobs: { e2e: { steps: [{ run }] } } }),
  );
  expect(servings[0]?.build).toBe('npm run build && cp -r dist out/public');
});

test.each([
  [{ 'pnpm-workspace.yaml': '' }, 'pnpm --recursive run prepare'],
  [{ 'package-lock.json': '' }, '(cd packages/lib && npm run prepare)'],
])('a package that its install builds is built again after a patch, with %j', async (files, build) => {
  const { servings } = await guess({
    ...files,
    'package.json': { workspaces: ['packages/*'], scripts: { start: 'node .', prepare: 'npm run build:hooks' } },
    'packages/lib/package.json': { scripts: { prepare: 'tsup' } },
    'packages/hooks/package.json': { scripts: { prepare: 'husky' } },
  });
  expect(servings[0]?.build).toBe(build);
});
