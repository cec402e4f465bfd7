import * as z from 'zod';
import type { Memo } from '../store/memo.ts';
import type { Store } from '../store/store.ts';

/** How many milliseconds a task's unfixed code took to grade when `new` or `mine` made it. It is by id, since `mine` then moves the task. */
export function proofTime(store: Store, taskId: string): Memo<number> {
  return store.memo('proof-times', taskId, z.number());
}
