import { spawn } from 'node:child_process';
import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { LiveAttempt } from '../../attempt/live-attempt.ts';
import { writeFileAtomically } from '../../host/durable-file.ts';
import { packageFile } from '../../host/package-files.ts';
import type { SandboxKind } from '../../model/task.ts';
import { residentFor } from './address.ts';

export interface ResidentStart {
  storeFolder: string;
  sandbox: SandboxKind;
  attempt: string;
  socket: string;
  pauseFile: string;
  allow: string[];
}

/** Starts the process that will run the next `attempt exec` like this one. If it fails, that one is only slower. */
export async function startResident(attempt: LiveAttempt, pauseFile: string, allow: string[]): Promise<void> {
  const resident = residentFor(process.argv.slice(2), packageFile('dist'));
  if (!resident) return;
  const [{ socket }, { store, sandbox }] = [resident, attempt.context()];
  const start: ResidentStart = {
    storeFolder: store.folder,
    sandbox: sandbox.kind,
    attempt: attempt.id,
    socket,
    pauseFile,
    allow,
  };
  const args = [packageFile('dist', 'resident.cjs'), JSON.stringify(start)];
  const child = spawn(process.execPath, args, { detached: true, stdio: 'ignore' }).on('error', () => {});
  child.unref();
  // Until the socket takes its place, this has the next command wait. Otherwise quick commands would each start anew.
  await mkdir(dirname(socket), { recursive: true, mode: 0o700 })
    .then(() => writeFileAtomically(socket, String(child.pid), { sync: false }))
    .catch(() => {});
}
