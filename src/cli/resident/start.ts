import { spawn } from 'node:child_process';
import type { LiveAttempt } from '../../attempt/live-attempt.ts';
import { packageFile } from '../../host/package-files.ts';
import type { SandboxKind } from '../../model/task.ts';
import { residentFor } from './address.ts';

export interface ResidentStart {
  storeFolder: string;
  sandbox: SandboxKind;
  attempt: string;
  socket: string;
  pauseFile: string;
}

/** Starts the process that will run the next `attempt exec` like this one. If it fails, that one is only slower. */
export function startResident(attempt: LiveAttempt, pauseFile: string): void {
  const socket = residentFor(process.argv.slice(2), packageFile('dist'))?.socket;
  if (!socket) return;
  const { store, sandbox } = attempt.context();
  const start: ResidentStart = {
    storeFolder: store.folder,
    sandbox: sandbox.kind,
    attempt: attempt.id,
    socket,
    pauseFile,
  };
  const args = [packageFile('dist', 'resident.cjs'), JSON.stringify(start)];
  spawn(process.execPath, args, { detached: true, stdio: 'ignore' })
    .on('error', () => {})
    .unref();
}
