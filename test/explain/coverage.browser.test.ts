import { transformSync } from 'esbuild';
import { expect, test } from 'vitest';
import { snapshotOf } from '../../src/grading/snapshot.ts';
import { watchGrader } from '../../src/grading/watch.ts';
import { withFiles } from '../replay/attempts.ts';
import { newContext, tinyTask } from '../support/store.ts';

const source = (side: string) => `function used(word: string): string {
  return word.length > 1 ? word : '${side}';
}
function unused(): string {
  return 'never';
}
Object.assign(globalThis, { unused, said: used('Hello') });
`;
const built = (side: string, sourcemap: 'inline' | 'external') =>
  transformSync(source(side), { loader: 'ts', minify: true, sourcemap, sourcefile: `src/${side}.ts` });

const SERVER = `require('./built/server.js');
require('http').createServer(({ url }, response) => {
  if (url === '/crash')
    throw new Error('Nobody asks for this.');
  response.setHeader('content-type', url === '/' ? 'text/html' : 'text/javascript');
  response.end(url === '/' ? '<h1>Hello</h1><script src="page.js"></script>' : require('fs').readFileSync('built' + url));
}).listen(process.env.PORT);
`;

test('coverage tells which lines ran, in the page and in Node, as they are and through source maps', async () => {
  const [context, task] = [await newContext(), await tinyTask()];
  const snapshot = await snapshotOf(context, task);
  const page = built('page', 'external');
  const checkpoint = await withFiles(context.store, snapshot, {
    'server.js': SERVER,
    'src/server.ts': source('server'),
    'src/page.ts': source('page'),
    'src/orphan.js': 'export const nobody = "loads this";\n',
    'built/server.js': built('server', 'inline').code,
    'built/page.js': `${page.code}//# sourceMappingURL=page.js.map\n`,
    'built/page.js.map': page.map,
    'built/favicon.ico': '',
  });
  const { ended, coverage } = await watchGrader(context, task, { snapshot, checkpoint }, { coverage: true });
  const states = (path: string, ...lines: number[]) => lines.map((line) => coverage.get(path)?.get(line));
  expect(ended).toBe('pass');
  expect(states('server.js', 1, 3, 4)).toEqual(['yes', 'yes', 'no']);
  for (const path of ['src/server.ts', 'src/page.ts'])
    expect(states(path, 2, 5, 7), path).toEqual(['partly', 'no', 'yes']);
  expect(states('src/orphan.js', 1)).toEqual(['no']);
});

test('the lines that send a page elsewhere count as executed, and a debugger statement stops nothing', async () => {
  const script = `document.querySelector('button').onclick = () => setTimeout(() => {
  debugger;
  if (location.pathname === '/') {
    location.href = '/elsewhere';
  }
}, 1500);
`;
  const task = await tinyTask({
    'grader/leave.spec.ts': `import { test } from '@playwright/test';
test('it leaves', async ({ page }) => {
  await page.goto('/first');
  await page.goto('/');
  await page.reload();
  await page.getByRole('button').click();
  await page.waitForURL('/elsewhere');
  await page.goBack();
});`,
  });
  const context = await newContext();
  const snapshot = await snapshotOf(context, task);
  const checkpoint = await withFiles(context.store, snapshot, {
    'leave.js': script,
    'server.js': `require('http').createServer(({ url }, response) => response.end(url === '/leave.js'
      ? require('fs').readFileSync('leave.js')
      : '<!doctype html><h1>Hello</h1><button>Leave</button><script src="/leave.js"></script>')).listen(process.env.PORT);`,
  });
  const { ended, coverage } = await watchGrader(context, task, { snapshot, checkpoint }, { coverage: true });
  expect([ended, coverage.get('leave.js').get(4)]).toEqual(['pass', 'yes']);
});
