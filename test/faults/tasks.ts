import { BUSYBOX_IMAGE } from '../../scripts/rig/engine-images.ts';
import type { Rig } from './rig.ts';

export const greetingPatch = (to: string) => `--- a/page.html\n+++ b/page.html\n@@ -1 +1 @@\n-<h1>Helo</h1>\n+${to}\n`;

/** A page that should say Hello, graded in a browser. */
export const WEB_TASK = {
  'task.json': `${JSON.stringify({ formatVersion: 1, id: 'greeting', title: 'A typo', price: 100, app: { start: 'node server.js' } }, null, 2)}\n`,
  'issue.md': 'The greeting is misspelt.\n',
  'snapshot/page.html': '<h1>Helo</h1>\n',
  'snapshot/server.js': `require('http')
  .createServer((_, response) => response.setHeader('content-type', 'text/html').end(require('fs').readFileSync('page.html')))
  .listen(process.env.PORT);
`,
  'grader/greeting.spec.ts': `import { test, expect } from '@playwright/test';

test('the page greets', async ({ page }) => {
  await page.goto('/');
  await expect(page.getByRole('heading')).toHaveText('Hello');
});
`,
  'solution.patch': greetingPatch('<h1>Hello</h1>'),
};

export const webTask = (rig: Rig) => rig.write('web', WEB_TASK);

/** Graded by a script in BusyBox, which is quick. With `pause`, the verifier waits so that a fault can come mid-grade. */
export const shellTask = (rig: Rig, pause = 0) =>
  rig.write(`shell-${pause}`, {
    'task.toml': `[environment]\ndocker_image = "${BUSYBOX_IMAGE}"\nallow_internet = false\nworkdir = "/app"\n`,
    'instruction.md': 'Mend the greeting.\n',
    'environment/greeting.txt': 'Helo\n',
    'solution/solve.sh': '#!/bin/sh\necho Hello >greeting.txt\n',
    'tests/test.sh': `#!/bin/sh\nsleep ${pause}\ngrep -c Hello greeting.txt >/logs/verifier/reward.txt\n`,
  });

/** A chat log whose eleventh output is long enough to become a blob. */
export function chatLog(name: string, calls: number) {
  const turns = Array.from({ length: calls }, (_, n) => [
    {
      role: 'assistant',
      tool_calls: [{ id: `c${n}`, type: 'function', function: { name: 'bash', arguments: `{"command": "cat ${n}"}` } }],
    },
    { role: 'tool', tool_call_id: `c${n}`, content: `${name} ${n}\n`.repeat(n === 10 ? 2 ** 15 : 1) },
  ]);
  return JSON.stringify([{ role: 'user', content: `Mend ${name}` }, ...turns.flat()]);
}

export const chatLogs = (rig: Rig, name: string, count: number) =>
  rig.write(
    name,
    Object.fromEntries(Array.from({ length: count }, (_, n) => [`${n}.json`, chatLog(`${name}-${n}`, 20)])),
  );
