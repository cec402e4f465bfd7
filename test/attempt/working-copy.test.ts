import { stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { WorkingCopy, workingCopyPath } from '../../src/attempt/working-copy.ts';
import { fileEntry } from '../../src/environment/image-commands.ts';
import { newStore } from '../support/store.ts';

test("a large copy's index is written again once it can be newer than the files, so that git need not read them", async () => {
  const store = await newStore();
  const files = Array.from({ length: 1100 }, (_, at) => fileEntry(`file-${at}`, 'one'));
  const [snapshot, folder] = [await store.checkpoints.fromFiles(files), workingCopyPath(store, 'a')];
  const copy = await WorkingCopy.open(store, folder, snapshot, snapshot);
  expect(await copy.tree()).toBe(snapshot);
  const [index, { mtime }] = [join(folder, '..', 'index'), await stat(join(folder, 'file-999'))];
  await utimes(index, mtime, mtime);
  await sleep(1100);
  expect(await copy.checkpoint()).toBe(snapshot);
  expect((await stat(index)).mtimeMs - mtime.getTime()).toBeGreaterThan(1000);
});
