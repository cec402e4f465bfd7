import { expect, test } from 'vitest';
import { settingsFrom } from '../../src/agent/agent.ts';
import { OutsideAgent } from '../../src/agent/outside-agent.ts';
import { createAttempt } from '../../src/attempt/create.ts';
import { cli } from '../support/cli.ts';
import { newContext, tinyTask } from '../support/store.ts';

test.each(['submitted', 'limit'] as const)(
  'an outside agent gets no second try after the ending %s',
  async (reason) => {
    const [context, task] = [await newContext(), await tinyTask()];
    const resume = await createAttempt(context, task, { ending: { reason } });
    const opening = OutsideAgent.open(context, task, { harness: 'mcp: a', settings: settingsFrom({}), resume });
    await expect(opening).rejects.toMatchObject({ code: 'attempt-over' });
  },
);

test("a container's files are not run on the host because the engine is down", async () => {
  const context = await newContext();
  const id = await createAttempt(context, await tinyTask(), { sandbox: 'docker' });
  for (const command of ['grade-step', 'bisect', 'fork']) {
    const { json } = await cli([command, id, '--store', context.store.folder, '--json']);
    expect(json.error?.code, command).toBe('no-engine');
  }
});
