import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { run, stop } from '../../../scripts/rig/system.ts';
import { writeFiles } from '../../support/files.ts';
import { gradeWithCli, type Bench, type ParityCase } from '../round.ts';
import { HOME, OWN_PORT, type Grader } from './grader.ts';
import { browserTools, plainPlaywright, plainPytest, type PlainRunner } from './plain.ts';
import { PLAYWRIGHT_GRADERS } from './playwright-graders.ts';
import { PYTEST_GRADERS } from './pytest-graders.ts';

const SERVER = `const { existsSync, readFileSync } = require('fs');
const answer = (request, response) => {
  const page = require('./pages.json')[request.url];
  response.writeHead(page ? 200 : 404, { 'content-type': 'text/html' }).end(page?.replaceAll('FIXED', require('./fixed.json')));
};
const server = existsSync('key.pem')
  ? require('https').createServer({ key: readFileSync('key.pem'), cert: readFileSync('cert.pem') }, answer)
  : require('http').createServer(answer);
server.listen(process.env.PORT, '127.0.0.1', () => console.log(server.address().port));
`;
const SOLUTION = '--- a/fixed.json\n+++ b/fixed.json\n@@ -1 +1 @@\n-false\n+true\n';

async function writeApp(folder: string, { pages, https }: Grader, fixed: boolean) {
  await writeFiles(folder, {
    'server.cjs': SERVER,
    'pages.json': JSON.stringify({ '/': HOME, ...pages }),
    'fixed.json': `${fixed}\n`,
  });
  const certificate = 'openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost'.split(' ');
  if (https) await run([...certificate, '-keyout', join(folder, 'key.pem'), '-out', join(folder, 'cert.pem')]);
}

async function gradePlainly({ folder }: Bench, runner: PlainRunner, grader: Grader, fixed: boolean) {
  const [cwd, tests] = [join(folder, 'app'), join(folder, 'tests')];
  await writeApp(cwd, grader, fixed);
  const app = spawn(process.execPath, ['server.cjs'], {
    cwd,
    env: { PORT: '0' },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  try {
    const port = String(await once(app.stdout, 'data', { signal: AbortSignal.timeout(60_000) })).trim();
    const files = Object.entries({ ...grader.files, ...grader.plainFiles });
    await writeFiles(tests, Object.fromEntries(files.map(([name, text]) => [name, text.replaceAll(OWN_PORT, port)])));
    return await runner(tests, `${grader.https ? 'https' : 'http'}://localhost:${port}`, grader.args ?? []);
  } finally {
    await stop(app);
  }
}

/** In the local sandbox, so that both sides have the same browser. Or thrice in Docker, where the third meets a kept runner. */
async function gradeAsTask(bench: Bench, grader: Grader, fixed: boolean, { kept = false } = {}) {
  await browserTools();
  const task = join(bench.folder, 'task');
  const fields = {
    formatVersion: 1,
    id: 'parity',
    title: 'Parity',
    app: { start: 'node server.cjs' },
    grader: grader.task,
  };
  await writeFiles(task, {
    'task.json': JSON.stringify(fields),
    'issue.md': 'It is wrong.\n',
    'solution.patch': SOLUTION,
  });
  await writeApp(join(task, 'snapshot'), grader, false);
  await writeFiles(join(task, 'grader'), grader.files);
  const [place, env] = kept ? [['docker', '--repeats=3'], { DOCKER_HOST: await bench.engine() }] : [['local']];
  const outcome = await gradeWithCli(bench, [task, '--sandbox', ...place, ...(fixed ? ['--solution'] : [])], env);
  const unsaid = grader.warns?.find((words) => !outcome.warnings.some((warning) => warning.includes(words)));
  if (unsaid) throw new Error(`No warning of the grading says: ${unsaid}\n${outcome.detail}`);
  return outcome;
}

function casesOf(round: string, runner: PlainRunner, graders: Record<string, Grader>): ParityCase[] {
  return Object.entries(graders).flatMap(([name, grader]) =>
    Object.entries(grader.verdicts).map(([submission, expected]) => ({
      name: `${round}/${name}/${submission}`,
      short: grader.short === submission,
      expected,
      theirs: (bench) => gradePlainly(bench, runner, grader, submission === 'solution'),
      ours: (bench) => gradeAsTask(bench, grader, submission === 'solution'),
    })),
  );
}

/** Those that plainly pass. The others that do differ on purpose. */
const keptCases = Object.entries(PLAYWRIGHT_GRADERS)
  .filter(([name, { verdicts }]) => verdicts.solution === 'pass' && !/^(only-one|retries-)/.test(name))
  .map(([name, grader]): ParityCase => ({
    name: `kept-runner/${name}/solution`,
    expected: 'pass',
    theirs: (bench) => gradePlainly(bench, plainPlaywright, grader, true),
    ours: (bench) => gradeAsTask(bench, grader, true, { kept: true }),
  }));

export const browserCases = [
  ...casesOf('playwright', plainPlaywright, PLAYWRIGHT_GRADERS),
  ...casesOf('pytest', plainPytest, PYTEST_GRADERS),
  ...keptCases,
];
