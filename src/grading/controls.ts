// What the solution, the untouched snapshot and a time-out gave, remembered so that many gradings of one task ask only once.
import * as z from 'zod';
import type { TaskContext } from '../environment/environment.ts';
import { VERSION } from '../host/package-files.ts';
import { Grading } from '../model/grading.ts';
import type { Memo } from '../store/memo.ts';
import { hashOfChanges, type Submission } from './submission.ts';
import { limitsMetBy } from './verdict.ts';

const Remembered = z.object({ time: z.number(), grading: Grading });

export class Controls {
  constructor(
    private readonly context: TaskContext,
    private readonly taskHash: string,
  ) {}

  async recall(which: string, notGiven: string | undefined, maxAgeMs: number): Promise<Grading | undefined> {
    const known = await this.memoOf(which, notGiven).read();
    return known && Date.now() - known.time < maxAgeMs ? known.grading : undefined;
  }

  /** Only a run that got through its tests is kept: the machine may have spoilt any other. */
  async remember(which: string, { log: _log, browser: _browser, ...grading }: Grading): Promise<void> {
    if (grading.verdict === 'error' || grading.cause) return;
    await this.memoOf(which, grading.notGiven).write({ time: Date.now(), grading });
  }

  /** When these files last failed by these time limits on a machine that was not starved. A container has no such note. */
  timeOut({ changes, live, saved }: Submission, grading: Grading): Memo<number> | undefined {
    const { store, sandbox } = this.context;
    const inputs = [VERSION, this.taskHash, sandbox.kind, hashOfChanges(changes), limitsMetBy(grading)];
    return live || saved ? undefined : store.memo('time-outs', inputs, z.number());
  }

  private memoOf(which: string, notGiven: string | undefined): Memo<z.infer<typeof Remembered>> {
    const { store, sandbox } = this.context;
    return store.memo('controls', [VERSION, this.taskHash, sandbox.kind, which, notGiven], Remembered);
  }
}
