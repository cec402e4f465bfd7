import type { RunStatus } from '../../model/run.ts';
import type { Services } from '../services/services.ts';

const FOLLOW_MS = 2000;

/** The state of each run in the Attempts tree. A ledger can be long, so it is read again only when it has changed. */
export class RunStatuses {
  private readonly known = new Map<string, { stamp: string; status?: RunStatus; at: number }>();
  private timer?: NodeJS.Timeout;

  /** `redraw` is called while a run is running, since one that ends or is killed changes no attempt. */
  constructor(
    private readonly services: Pick<Services, 'store'>,
    private readonly redraw: () => void,
  ) {}

  /** Undefined for imported results, which have no ledger. */
  async statusOf(id: string): Promise<RunStatus | undefined> {
    const last = this.known.get(id);
    const isFresh = last?.status?.state === 'running' && Date.now() - last.at < FOLLOW_MS;
    const status = isFresh ? last.status : await this.read(id).catch(() => undefined);
    if (status?.state === 'running')
      this.timer ??= setTimeout(() => {
        this.timer = undefined;
        this.redraw();
      }, FOLLOW_MS);
    return status;
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  private async read(id: string): Promise<RunStatus | undefined> {
    const [store, { Ledger }, { changeStamp, currentStatus }] = await Promise.all([
      this.services.store(),
      import('../../runs/ledger.ts'),
      import('../../runs/status.ts'),
    ]);
    const [stamp, last] = [await changeStamp(store, [{ id }]), this.known.get(id)];
    const status = last?.stamp === stamp ? last.status : await currentStatus(store, await Ledger.open(store, id));
    this.known.set(id, { stamp, status, at: Date.now() });
    return status;
  }
}
