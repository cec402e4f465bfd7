import envPaths from 'env-paths';
import { mkdir, readFile, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import type { z } from 'zod';
import { writeFileAtomically } from '../host/durable-file.ts';
import { sha256, hashOf } from '../host/hash.ts';
import { badInput, codeOf, messageOf } from '../model/errors.ts';
import type { Work } from '../model/work.ts';
import { Attempts } from './attempts.ts';
import { Blobs } from './blobs.ts';
import { Checkpoints } from './checkpoints.ts';
import { Leases } from './lease.ts';
import { clearLeftovers } from './leftovers.ts';
import { Memo } from './memo.ts';
import { SearchIndex } from './search-index.ts';

const STORE_VERSION = 1;

export function defaultStoreFolder(): string {
  return process.env.TASK_REPLAY_STORE || envPaths('task-replay', { suffix: '' }).data;
}

/** The folder that all fronts share. Any number of processes may use it at once. */
export class Store {
  /** Labels this store's containers. */
  readonly id: string;
  readonly attempts: Attempts;
  readonly blobs: Blobs;
  readonly checkpoints: Checkpoints;
  readonly leases: Leases;
  readonly searchIndex: SearchIndex;

  private constructor(
    readonly folder: string,
    onListing?: Work['progress'],
  ) {
    this.id = sha256(folder).slice(0, 16);
    this.attempts = new Attempts(
      join(folder, 'attempts'),
      this.cachePath(),
      (summary) => this.searchIndex.add(summary),
      onListing,
    );
    this.blobs = new Blobs(join(folder, 'blobs'));
    this.checkpoints = new Checkpoints(join(folder, 'checkpoints.git'));
    this.leases = new Leases(join(folder, 'leases'));
    this.searchIndex = new SearchIndex(this.cachePath('search-index'), this);
  }

  /** `onListing` hears how far a slow listing of the attempts is, whoever asked for it. */
  static async open(folder = defaultStoreFolder(), onListing?: Work['progress']): Promise<Store> {
    const marker = join(folder, 'store.json');
    const version = await versionIn(marker);
    if (version !== undefined && version > STORE_VERSION) {
      const cause = `has format ${version}, and this Task Replay reads up to ${STORE_VERSION}`;
      throw badInput('newer-format', `The store ${folder} ${cause}. Update Task Replay, or name another store.`);
    }
    try {
      await mkdir(join(folder, 'attempts'), { recursive: true, mode: 0o700 });
      if (version === undefined) await writeFileAtomically(marker, `{ "formatVersion": ${STORE_VERSION} }\n`);
    } catch (error) {
      const message = `${folder} cannot be used as the store (${messageOf(error)}). Name a folder that you can write to.`;
      throw codeOf(error) === 'ENOSPC' ? error : badInput('bad-store', message, error);
    }
    // Nothing waits for this: it touches only what no living process owns.
    void clearLeftovers(folder);
    return new Store(await realpath(folder), onListing);
  }

  /** A place for what can be made again. */
  cachePath(...segments: string[]): string {
    return join(this.folder, 'cache', ...segments);
  }

  /** The cached value of one `kind` for these inputs. */
  memo<Value>(kind: string, inputs: unknown, schema: z.ZodType<Value>): Memo<Value> {
    return new Memo(this.cachePath(kind, hashOf(inputs)), schema);
  }

  /** Holds an attempt's working copy, and its index beside it. */
  workPath(attempt: string): string {
    return join(this.folder, 'work', attempt);
  }
}

async function versionIn(marker: string): Promise<number | undefined> {
  const text = await readFile(marker, 'utf8').catch(() => undefined);
  if (text === undefined) return undefined;
  const version = /"formatVersion"\s*:\s*(\d+)/.exec(text)?.[1];
  if (version) return Number(version);
  throw badInput(
    'bad-store',
    `${marker} has no formatVersion. Name another store, or remove that file if this is one.`,
  );
}
