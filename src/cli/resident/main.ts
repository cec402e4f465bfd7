// Becomes dist/resident.cjs.
import type { AskConsent } from '../../model/work.ts';
import { openSandbox } from '../../sandbox/open.ts';
import { Store } from '../../store/store.ts';
import { Resident } from './resident.ts';
import type { ResidentStart } from './start.ts';

async function main({ storeFolder, sandbox: kind, attempt, socket, pauseFile, allow }: ResidentStart): Promise<void> {
  const stop = new AbortController();
  process.once('SIGTERM', () => stop.abort());
  const store = await Store.open(storeFolder);
  const sandbox = await openSandbox({ kind, storeId: store.id });
  const consent: AskConsent = async ({ about }) => allow.includes(about);
  const context = { store, sandbox, consent, signal: stop.signal };
  await new Resident(context, attempt, pauseFile).serve(socket).finally(() => sandbox.dispose());
}

void main(JSON.parse(process.argv[2] ?? '') as ResidentStart).finally(() => process.exit());
