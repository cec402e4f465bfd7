import { expect, test } from 'vitest';
import { LiveAttempt } from '../../src/attempt/live-attempt.ts';
import { engineHost } from '../support/engine.ts';
import { newContext } from '../support/store.ts';
import { graded, shellTask } from './support.ts';

const SEARCH = 'grep -arhoE "(SECRET|TRACE)-[a-z]+" /tmp /app | sort -u | tr "\\n" " "';

test("each case has a fresh container with its own input alone, and the attempt's has only the visible cases", async () => {
  const context = await newContext({ kind: 'docker', dockerHost: engineHost() });
  const look = (id: string) =>
    `# SECRET-${id}\necho "{\\"score\\": 100, \\"feedback\\": \\"$(${SEARCH})\\"}" > "$CASE_OUTPUT/out"; printf 'TRACE-%s' left > /app/left`;
  const task = await shellTask(
    { script: 'cp "$CASE_OUTPUT/out" "$CASE_RESULT"' },
    { a: look('a'), b: look('b') },
    {
      'grader/held-out/a/answer': 'SECRET-answer',
      'grader/notes': 'SECRET-grader',
      'grader/visible/v/input/do.sh': look('v'),
    },
  );
  const { cases } = await graded(context, task);
  expect([cases.a!.feedback, cases.b!.feedback]).toEqual(['SECRET-a SECRET-v ', 'SECRET-b SECRET-v ']);
  const attempt = await LiveAttempt.start(context, task);
  expect((await attempt.run(SEARCH).finally(() => attempt.close())).output).toBe('SECRET-v ');
});

test("a case that takes too much memory meets that gate, and a case's service shows the delivery nothing but its port", async () => {
  const context = await newContext({ kind: 'docker', dockerHost: engineHost() });
  const task = await shellTask(
    { service: 'node serve.cjs', script: 'cp "$CASE_OUTPUT/out" "$CASE_RESULT"' },
    {
      greedy: `node -e 'for (const held = []; ; ) held.push(Buffer.alloc(2 ** 26, 1))'`,
      modest: `said=$(node -e 'fetch(process.env.CASE_SERVICE).then((r) => r.text()).then(console.log)')
        echo "{\\"score\\": 100, \\"feedback\\": \\"$said $(${SEARCH})$(pgrep -cf 'serve[.]cjs')\\"}" > "$CASE_OUTPUT/out"`,
    },
    {
      'grader/serve.cjs': `require('http').createServer((_, out) => out.end('Hello')).listen(process.env.PORT); // SECRET-service`,
    },
    { limits: { memoryMb: 256 } },
  );
  const { cases } = await graded(context, task);
  expect([cases.greedy, cases.modest]).toMatchObject([
    { score: 0, gate: 'memory' },
    { score: 100, feedback: 'Hello 0' },
  ]);
});
