// The tools that show an agent the running app.
import * as z from 'zod';
import type { LiveAttempt } from '../attempt/live-attempt.ts';
import { wholeStateStep } from '../attempt/whole-state.ts';
import type { AgentSettings } from '../model/agent.ts';
import { BrowserUse } from '../model/browser-use.ts';
import { badInput } from '../model/errors.ts';
import type { Step } from '../model/step.ts';
import type { Checkpoint } from '../model/text.ts';
import type { Work } from '../model/work.ts';
import type { Tool } from './tools.ts';

const UserToolInput = z.object({
  action: z
    .int()
    .nullish()
    .describe(
      "Leave it out to run the user. A number from the last report gives that action's whole state, and runs nothing.",
    ),
  part: z.int().nullish().describe('Which part of a long state, from 1.'),
});

export const userTool: Tool<z.infer<typeof UserToolInput>> = {
  name: 'user_tool',
  description:
    'A user tries the app as it now stands. You get what they did and what the browser showed, in short, and no verdict.',
  input: UserToolInput,
  async run({ action, part }, { attempt, supervisor: { signal, progress }, origin }) {
    if (!action) return attempt.userTool({ signal, progress, origin });
    const step = await wholeStateStep(attempt.context().store, attempt.journal, action, part);
    return attempt.append({ ...step, ...origin });
  },
};

export function useBrowser(
  attempt: LiveAttempt,
  settings: AgentSettings,
  files: Checkpoint,
  use: BrowserUse,
  work: Work,
): Promise<Step> {
  if (use.action === 'picture' && !settings.images)
    throw badInput('no-images', 'This attempt gives its model no images. Use read.');
  return attempt.calls.undisturbed(() => attempt.browser.use(files, use, work));
}

export const browserTool: Tool<BrowserUse> = {
  name: 'browser',
  description:
    'Uses the running app yourself, one action a call, and gives what changed on the page. After an edit the app starts again, with fresh data.',
  input: BrowserUse,
  async run(use, { attempt, settings, supervisor: { signal, progress }, origin }) {
    await attempt.recordAll();
    const step = await useBrowser(attempt, settings, attempt.checkpoint, use, { signal, progress });
    return attempt.append({ ...step, ...origin });
  },
};
