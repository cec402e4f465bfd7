// One contract for the three ways in: each is told the issue, tries the app, fixes the page and is graded.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished, test } from 'vitest';
import { sendHint } from '../../src/agent/steering.ts';
import { packageFile } from '../../src/host/package-files.ts';
import type { Store } from '../../src/store/store.ts';
import { wholeStep } from '../../src/store/whole-step.ts';
import { containersOf, engineEnv, engineHost } from '../support/engine.ts';
import { newStore, tinyTask } from '../support/store.ts';
import { choiceTask, FIX, KEY, scripted, shell, SUBMIT } from './scripted.ts';

const docker = () => ({ kind: 'docker' as const, dockerHost: engineHost() });

/** A command-line agent that runs what its model says, and logs as `codex exec --json` does. Its argument names an item to log late. */
const AGENT = `
const { spawnSync } = require('child_process');
const print = (event) => console.log(JSON.stringify(event));
const log = (event) => (event.item && event.item.id === process.argv[2] ? setTimeout(print, 100, event) : print(event));
const post = (path, body) => fetch(process.env.OPENAI_BASE_URL + path, { method: 'POST', headers: { authorization: 'Bearer ' + process.env.OPENAI_API_KEY }, body: JSON.stringify(body) });
(async () => {
  log({ type: 'thread.started', thread_id: 't' });
  console.error('files: ' + (await post('/files', {})).status);
  const messages = [{ role: 'user', content: require('fs').readFileSync(0, 'utf8') }];
  for (;;) {
    const response = await post('/chat/completions', { model: 'dearer', stream: true, messages, tools: [{ type: 'web_search' }, { type: 'function' }] });
    if (!response.ok) process.exit(1);
    const command = (await response.text()).match(/^data: {.*/gm).map((line) => JSON.parse(line.slice(6)).choices[0]?.delta.content ?? '').join('');
    if (command === 'done') return;
    const { stdout, status } = spawnSync('bash', ['-lc', command], { encoding: 'utf8' });
    messages.push({ role: 'user', content: stdout });
    log({ type: 'item.completed', item: { id: 'i' + messages.length, type: 'command_execution', command, aggregated_output: stdout, exit_code: status, status: 'completed' } });
  }
})();`;
const COMMAND_AGENT = {
  name: 'tiny-agent',
  command: 'node /opt/agent.js',
  install: `cat >/opt/agent.js <<'END'\n${AGENT}\nEND`,
};

async function mcpClient(args: string[]) {
  const client = new Client({ name: 'test-client', version: '1' });
  const env = { ...(process.env as Record<string, string>), ...engineEnv() };
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [packageFile('dist', 'cli.js'), 'mcp', ...args],
      env,
      stderr: 'ignore',
    }),
  );
  onTestFinished(() => client.close());
  let waits = 0;
  const call = async (name: string, input = {}): Promise<string> => {
    const said = JSON.stringify((await client.callTool({ name, arguments: input })).content);
    return said.includes('is still running') && ++waits ? call('wait') : said;
  };
  return { client, call, waits: () => waits };
}

const WAYS: Record<string, () => Promise<{ store: Store; heard: string }>> = {
  async 'built-in'() {
    const { store, server, attempt } = await scripted(
      [shell('env; grep -rs HIDDEN-"MARKER" /workspace /tmp'), { calls: [['user_tool', {}]] }, FIX, SUBMIT],
      { sandbox: docker() },
    );
    await attempt();
    return { store, heard: server.requests.at(-1)!.raw };
  },

  async 'tiny-agent'() {
    const script = ['env; cat /tmp/task-replay-agent/bin/*', 'user-tool', 'sed -i s/Helo/Hello/ page.html', 'done'].map(
      (text) => ({ text }),
    );
    const { store, server, attempt } = await scripted(script, { sandbox: docker(), command: COMMAND_AGENT });
    const { header, usage } = await attempt();
    expect(usage.inputTokens).toBe(4000);
    const { outlines } = await store.attempts.open(header.id);
    // The last reply's tokens get a step of their own only if the log was read before that reply came.
    expect(outlines.map(({ kind, event }) => event ?? kind).join(' ')).toMatch(
      /^prompt other-model command user-tool command (agent-ended )?grading$/,
    );
    const seen = server.requests.map(({ path, headers, body }) => [
      path,
      headers.authorization,
      body.model,
      body.tools,
    ]);
    expect(seen).toEqual(
      script.map(() => ['/v1/chat/completions', `Bearer ${KEY}`, 'scripted', [{ type: 'function' }]]),
    );
    return { store, heard: server.requests.at(-1)!.raw };
  },

  async 'mcp: test-client'() {
    const store = await newStore();
    const { client, call, waits } = await mcpClient([
      (await tinyTask()).info.path,
      '--store',
      store.folder,
      '--answer-seconds',
      '1',
    ]);
    const { tools } = await client.listTools();
    expect(tools.map(({ name }) => name)).toEqual([
      'issue',
      'shell',
      'view_file',
      'write_file',
      'edit_file',
      'user_tool',
      'submit',
      'wait',
    ]);
    expect(store.attempts.ids()).toEqual([]);
    const heard = [await call('issue'), await call('user_tool')];
    expect(waits()).toBeGreaterThan(0);
    // A client that gives up on a request cancels it.
    for (const [name, input] of [
      ['shell', { command: 'sleep 600' }],
      ['user_tool', {}],
    ] as const)
      await expect(client.callTool({ name, arguments: input }, undefined, { timeout: 200 })).rejects.toThrow(
        'timed out',
      );
    expect(await call('shell', { command: 'pgrep -fc "sleep 60[0]"' })).toContain('"0');
    await sendHint(store, store.attempts.ids()[0]!, 'Count the letters');
    heard.push(await call('shell', { command: 'sed -i s/Helo/Hello/ page.html' }));
    expect(heard.at(-1)).toContain('A person says: Count the letters');
    expect(await call('submit', { summary: 'Fixed.' })).toContain('Verdict: pass');
    expect(await call('shell', { command: 'true' })).toContain('The attempt is over');
    expect((await store.attempts.list())[0]?.header.isolationGaps?.join()).toContain('other ways to see the host');
    await client.close();
    return { store, heard: JSON.stringify(tools) + heard.join() };
  },
};

test.each(Object.keys(WAYS))('%s', async (harness) => {
  const { store, heard } = await WAYS[harness]!();
  const [summary] = await store.attempts.list();
  expect(summary).toMatchObject({
    verdict: 'pass',
    header: { attempter: { type: 'agent', harness }, ending: { reason: 'submitted' } },
  });
  expect(heard).toContain('The greeting is misspelt');
  expect(heard).toContain('heading \\"Helo\\"');
  expect(heard).not.toMatch(/HIDDEN-MARKER|greeting\.spec|Verdict/);
  expect(heard).not.toContain(KEY);

  const journal = await store.attempts.open(summary!.header.id);
  const edits = journal.outlines.filter(({ changed }) => changed > 0);
  expect(edits).toHaveLength(1);
  const edit = await wholeStep(store, journal, await journal.step(edits[0]!.index));
  expect(edit).toMatchObject({
    actor: 'agent',
    call: { arguments: expect.stringContaining('Hello') },
    diff: expect.stringContaining('+<h1>Hello'),
  });
  expect(journal.outlines.filter(({ kind }) => kind === 'user-tool')).toHaveLength(1);
  if (harness.startsWith('mcp')) await expect.poll(() => containersOf(store.id), { timeout: 60_000 }).toEqual([]);
});

test('a command-line agent is held to its limit though its log lags, and a provider that is down is no failure', async () => {
  const limited = await scripted([{ text: 'true' }], {
    sandbox: docker(),
    command: { ...COMMAND_AGENT, command: `${COMMAND_AGENT.command} i3` },
    task: await choiceTask(),
    limits: { toolCalls: 2 },
  });
  expect(await limited.attempt()).toMatchObject({ verdict: 'fail', header: { ending: { reason: 'limit' } } });
  expect(limited.server.requests).toHaveLength(2);
  const down = await scripted([{ error: { status: 503 } }], { sandbox: docker(), command: COMMAND_AGENT });
  expect(await down.attempt()).toMatchObject({
    verdict: 'error',
    header: { ending: { detail: expect.stringContaining('did not answer') } },
  });
});
