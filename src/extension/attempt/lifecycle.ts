import * as vscode from 'vscode';
import { mayHaveContainer } from '../../attempt/left-container.ts';
import { LiveAttempt } from '../../attempt/live-attempt.ts';
import { personKey } from '../../attempt/person.ts';
import { assertRunnable } from '../../grading/snapshot.ts';
import { WorkingCopy, workingCopyPath } from '../../attempt/working-copy.ts';
import type { Ending } from '../../model/attempt.ts';
import { messageOf } from '../../model/errors.ts';
import type { TaskInfo } from '../../model/task.ts';
import { NO_FILES } from '../../store/checkpoints.ts';
import { confirm } from '../services/dialogs.ts';
import { rememberingConsent } from '../services/live-attempts.ts';
import type { Services } from '../services/services.ts';
import { reviewerName, setting } from '../services/settings.ts';
import { attemptHere, foldersBehind, readHandover, writeHandover } from '../services/window-folders.ts';

/** The slow part comes first, so that Cancel or a failed build leaves no attempt behind. */
export async function startAttempt(services: Services, info: TaskInfo): Promise<{ id: string; agreed: string[] }> {
  const agreed: string[] = [];
  return services.withContext(
    `Starting ${info.id}`,
    async (asking) => {
      const context = { ...asking, consent: rememberingConsent(asking.consent, agreed) };
      const task = await services.tasks.load(info);
      assertRunnable(task);
      if (info.kind === 'fix') await task.environment(context);
      context.signal?.throwIfAborted();
      const person = personKey(await reviewerName());
      return { id: services.live.adopt(await LiveAttempt.start(context, task, { person })).id, agreed };
    },
    { mayRunNothing: info.kind === 'choice' },
  );
}

/**
 * Opens a live attempt's working copy as a window's only folder. That restarts the extension, so this lets go of the
 * attempt first and the next process resumes it. False means that there is no other folder to open.
 */
export async function moveToWorkingCopy(
  services: Services,
  attempt: LiveAttempt,
  agreed: string[] = [],
): Promise<boolean> {
  const store = await services.store();
  const here = await attemptHere(store);
  if (here === attempt.id || attempt.snapshot === NO_FILES) return false;
  const { workspaceFile, workspaceFolders } = vscode.workspace;
  if (services.live.withAgent.has(attempt.id)) {
    const detail = 'Its work so far is kept, and Hand Back sets it going again.';
    if (!(await confirm('Stop the agent, and open its working copy?', detail, 'Stop Agent')))
      throw new vscode.CancellationError();
  }
  // Another folder in this window would stop the agents that work on other attempts.
  const forceNewWindow =
    [...services.live.withAgent].some((id) => id !== attempt.id) ||
    (setting('openWorkingCopyIn') === 'newWindow' && workspaceFolders !== undefined);
  const back = here
    ? (await readHandover(store, here)).back
    : (workspaceFile ?? workspaceFolders?.[0]?.uri)?.toString();
  await writeHandover(store, attempt.id, {
    folders: await foldersBehind(store),
    back: forceNewWindow ? undefined : back,
    agreed: [...(await readHandover(store, attempt.id)).agreed, ...agreed],
  });
  await services.live.release(attempt.id);
  const options = { forceNewWindow, forceReuseWindow: !forceNewWindow, noRecentEntry: true };
  await vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(attempt.workingCopy), options);
  return true;
}

/** Ends an attempt, whether or not this window drives it. A folder that the window has open is left in place. */
export async function endAttempt(services: Services, id: string, ending: Ending): Promise<void> {
  const store = await services.store();
  const keepWorkingCopy = (await attemptHere(store)) === id;
  // A background job may have changed files in it. With its engine down, the attempt can still be ended.
  if (mayHaveContainer(store, id))
    await services.live.resume(id).catch((error: unknown) => services.log.warn(messageOf(error)));
  if (services.live.get(id)) return services.live.release(id, (live) => live.finish(ending, { keepWorkingCopy }));
  const lease = await store.leases.take(id, `Attempt ${id}`);
  try {
    await (await store.attempts.open(id)).update({ ending: { ...ending, time: new Date().toISOString() } });
  } finally {
    await lease.release();
  }
}

export async function deleteAttempt(services: Services, id: string): Promise<void> {
  const store = await services.store();
  await services.live.release(id);
  const lease = await store.leases.take(id, `Attempt ${id}`);
  try {
    await store.attempts.remove(id);
    await WorkingCopy.remove(workingCopyPath(store, id));
  } finally {
    await lease.release();
  }
}
