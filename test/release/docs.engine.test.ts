// Runs every command that the docs show. One that names files of the reader's own must at least get past its usage.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import pLimit from 'p-limit';
import { expect, onTestFinished, test } from 'vitest';
import { forkAttempt } from '../../src/attempt/create.ts';
import { LiveAttempt } from '../../src/attempt/live-attempt.ts';
import { resolveTask } from '../../src/formats/tasks.ts';
import { packageFile } from '../../src/host/package-files.ts';
import { cli } from '../support/cli.ts';
import { engineEnv, engineHost } from '../support/engine.ts';
import { folderWith, writeFiles } from '../support/files.ts';
import { startModelServer } from '../support/model-server.ts';
import { newContext, tinyTask } from '../support/store.ts';

const DOCS = readdirSync(packageFile('docs'), { recursive: true }).map((name) => join('docs', String(name)));
const PAGES = ['README.md', 'CHANGELOG.md', 'CONTRIBUTING.md', join('examples', 'README.md'), ...DOCS]
  .filter((name) => name.endsWith('.md'))
  .map((name) => ({ name, text: readFileSync(packageFile(name), 'utf8') }));

/** What a reader would have to bring: other files, an id from an earlier command, a cluster. */
const NOT_AT_HAND =
  /^no-(such-|tasks?$|cluster|registry|repository|commit|answer|question|repair)|^nothing-|^bad-(kubeconfig|fix)$/;

function commandsIn(text: string) {
  return Array.from(text.replaceAll('\\\n', ' ').matchAll(/^\s*task-replay (.+)/gm), ([, line]) => {
    const words = line!.replace(/\s+#.*|\s\[.*?\]|\s{2,}[a-z].*/g, '').match(/"[^"]*"|'[^']*'|\S+/g)!;
    return words.map((word) => word.replace(/^(["'])(.*)\1$/, '$2'));
  });
}

function anchorsIn(text: string) {
  return Array.from(text.matchAll(/^#+ (.+)/gm), ([, title]) =>
    title!
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

test('every link between the docs leads to a file, and to a heading that it has', () => {
  const broken = PAGES.flatMap(({ name, text }) =>
    Array.from(text.replace(/```[^]*?```|`[^`]*`/g, '').matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)/g))
      .filter(([, link, anchor]) => {
        const path = packageFile(link ? join(dirname(name), link) : name);
        return !existsSync(path) || (anchor && !anchorsIn(readFileSync(path, 'utf8')).includes(anchor));
      })
      .map(([link]) => `${name}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test('every command in the docs runs', { tags: ['long'], timeout: 900_000 }, async () => {
  // A tutorial's commands build on each other, and have a test of their own.
  const pages = PAGES.filter(({ name }) => !name.includes('tutorials'));
  const commands = new Map(pages.flatMap(({ text }) => commandsIn(text)).map((words) => [words.join(' '), words]));
  const [context, task] = [await newContext({ kind: 'docker', dockerHost: engineHost() }), await tinyTask()];
  const attempt = await LiveAttempt.start(context, task);
  for (let step = 0; step < 13; step++) await attempt.append({ kind: 'message', actor: 'person', text: 'Thinking' });
  await writeFiles(attempt.workingCopy, { 'page.html': '<h1>Hallo</h1>\n' });
  await attempt.close();
  const endedCopy = async () => forkAttempt(context.store, attempt.id, 13, { ending: { reason: 'stopped' } });
  const example = await resolveTask(packageFile('examples', 'expenses', 'filtered-total'));
  const cwd = await folderWith({ 'fix.patch': (await example.hidden.solutionText!())! });
  // A command on a whole folder of examples takes those that the docs name. Validation's test grades the others.
  const isWanted = (path: string) =>
    !existsSync(join(path, 'task.json')) ||
    [...commands.keys()].some((line) => line.includes(relative(packageFile(), path).replaceAll('\\', '/')));
  await cp(packageFile('examples'), join(cwd, 'examples'), { recursive: true, filter: isWanted });
  for (const name of ['trace.zip', 'a.zip', 'b.zip'])
    await cp(packageFile('test', 'fixtures', 'traces', 'v10.zip'), join(cwd, name));
  const model = await startModelServer([{ calls: [['submit', { summary: 'Nothing to do.' }]] }]);
  onTestFinished(model.close);
  const env = {
    ...engineEnv(),
    TASK_REPLAY_STORE: context.store.folder,
    KUBECONFIG: join(cwd, 'no-cluster'),
    OPENAI_BASE_URL: model.baseUrl,
    ANTHROPIC_BASE_URL: model.baseUrl,
    OPENAI_API_KEY: 'made-up',
    ANTHROPIC_API_KEY: 'made-up',
  };

  const outcomes = await pLimit(2).map(commands, async ([line, words]) => {
    const own: Record<string, string> = {
      ATTEMPT: words.includes('ATTEMPT') ? await endedCopy() : '',
      TASK: task.info.path,
      TASKS: task.info.path,
    };
    // No command may reach a model server that the docs name, and one attempt a task is enough.
    const values: Record<string, string> = { '--base-url': model.baseUrl, '--attempts': '1' };
    const args = words.map((word, index) => values[words[index - 1] ?? ''] ?? own[word] ?? word);
    // Browser states double a grading's time, and `npm run agents` installs and runs the agents that have a name.
    if (['grade', 'run'].includes(words[0]!)) args.push(words.includes('--agent') ? '--estimate' : '--no-evidence');
    const { exitCode, stdout } = await cli([...args, '--json'], env, cwd);
    const { error } = JSON.parse(stdout);
    const code: string | undefined =
      /does not exist/.test(error?.message) && !line.includes('examples/') ? 'no-such-file' : error?.code;
    return { line, exitCode, code };
  });
  expect(outcomes.filter(({ code }) => code && !NOT_AT_HAND.test(code))).toEqual([]);
  expect(
    outcomes.filter(
      ({ line, code, exitCode }) =>
        /examples\/|ATTEMPT/.test(line) && !/kubernetes/.test(line) && !code && exitCode! > 1,
    ),
  ).toEqual([]);
  expect(outcomes.filter(({ exitCode }) => exitCode === 0).length).toBeGreaterThan(15);
});
