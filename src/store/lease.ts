import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import { mkdir, readdir, rename, rm, rmdir, utimes, writeFile } from 'node:fs/promises';
import { uptime } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isRunning, processTable } from '../host/owner.ts';
import { badInput, codeOf } from '../model/errors.ts';

export interface Lease {
  release(): Promise<void>;
  /** Frees it, and leaves a file that the next taker removes. It gives that file's path. */
  pause(): Promise<string>;
  /** Takes it again after a pause, unless somebody else has taken it meanwhile. */
  unpause(): Promise<boolean>;
}

const HEARTBEAT_MS = 10_000;
const CLOCK_SLACK_MS = 60_000;
/** In place of the time since which a claim has been held. */
const PAUSED = '0';

/** Lets one process at a time drive something. A lease ends with its process, however that ends. */
export class Leases {
  constructor(private readonly folder: string) {}

  /** Each contender leaves a claim and then looks for others, so two can both back off but never both win. */
  async take(name: string, what: string, waitMs = 1000): Promise<Lease> {
    const folder = join(this.folder, name);
    const claim = [processTable(), process.pid, Date.now(), randomUUID()].join('_');
    for (const deadline = Date.now() + waitMs; ;) {
      try {
        await mkdir(folder, { recursive: true });
        await writeFile(join(folder, claim), '');
      } catch (error) {
        if (codeOf(error) === 'ENOENT' && Date.now() < deadline) continue;
        throw error;
      }
      const other = await otherClaim(folder, claim);
      if (!other) return heldLease(folder, claim);
      await removeClaim(folder, claim);
      if (Date.now() >= deadline) {
        const holder = `another window or command (process ${other.split('_')[1]})`;
        throw badInput('in-use', `${what} is in use by ${holder}. Close it there first.`);
      }
      await sleep(20 + Math.random() * 80);
    }
  }

  async isHeld(name: string): Promise<boolean> {
    const folder = join(this.folder, name);
    return (await claimsIn(folder)).some((claim) => isLive(folder, claim));
  }
}

const claimsIn = (folder: string): Promise<string[]> => readdir(folder).catch(() => []);

/** It also removes the claims that hold nothing. */
async function otherClaim(folder: string, own: string): Promise<string | undefined> {
  const others = (await claimsIn(folder)).filter((claim) => claim !== own);
  const dead = others.filter((claim) => !isLive(folder, claim));
  await Promise.all(dead.map((claim) => rm(join(folder, claim), { force: true })));
  return others.find((claim) => !dead.includes(claim));
}

async function removeClaim(folder: string, claim: string): Promise<void> {
  await rm(join(folder, claim), { force: true });
  await rmdir(folder).catch(() => {});
}

function heldLease(folder: string, claim: string): Lease {
  const paused = [processTable(), process.pid, PAUSED, randomUUID()].join('_');
  const [claimPath, pausedPath] = [join(folder, claim), join(folder, paused)];
  // The claim is touched for the processes that cannot see this one.
  const touch = (): Promise<void> => utimes(claimPath, new Date(), new Date()).catch(() => {});
  const heartbeat = setInterval(() => void touch(), HEARTBEAT_MS).unref();
  return {
    async release() {
      clearInterval(heartbeat);
      await removeClaim(folder, claim);
    },
    async pause() {
      await rename(claimPath, pausedPath);
      return pausedPath;
    },
    async unpause() {
      const isUntaken = await rename(pausedPath, claimPath).then(
        () => true,
        () => false,
      );
      await touch();
      return isUntaken && (await otherClaim(folder, claim)) === undefined;
    },
  };
}

function isLive(folder: string, claim: string): boolean {
  const [table, pid, since] = claim.split('_');
  if (since === PAUSED) return false;
  // Process ids mean nothing after a restart.
  const sinceBoot = Number(since) >= Date.now() - uptime() * 1000 - CLOCK_SLACK_MS;
  if (sinceBoot && isRunning(Number(pid))) return true;
  if (table === processTable()) return false;
  // It may be running on another machine, or in another container, that shares the store.
  const touchedMs = statSync(join(folder, claim), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return Date.now() - touchedMs < 3 * HEARTBEAT_MS;
}
