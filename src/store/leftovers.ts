import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { clearPartials } from '../host/partial.ts';

/** Journals are made in this folder among the others, so that no command has to go through them all. */
export const WRITING = '.writing';
/** Where partial files are made: a folder of the store, and how many levels below it. */
const PLACES = {
  '.': 0,
  [`attempts/${WRITING}`]: 0,
  blobs: 0,
  'checkpoints.git': 0,
  validations: 0,
  cache: 1,
  runs: 2,
};

/** Clears what killed processes left half made. */
export async function clearLeftovers(store: string): Promise<void> {
  await Promise.all([
    ...Object.entries(PLACES).map(([name, levels]) => clearBelow(join(store, name), levels)),
    clearPartials(join(store, 'cache', 'snapshots', 'by-inputs')),
    clearPartials(tmpdir()),
  ]);
}

async function clearBelow(folder: string, levels: number): Promise<void> {
  const names = await clearPartials(folder);
  for (const name of levels > 0 ? names : []) await clearBelow(join(folder, name), levels - 1);
}
