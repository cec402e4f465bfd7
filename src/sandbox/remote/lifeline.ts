import { machineFault, type TaskReplayError } from '../../model/errors.ts';
import { shellWords } from '../shell.ts';

/**
 * A container's first process, which ends when its input does. Its owner holds the other end, so the container goes
 * with the owner, however that dies. As process 1 it reaps orphans, and no `kill` from inside can reach it.
 */
export const LIFELINE_COMMAND = [
  'sh',
  '-c',
  `trap '' INT; while :; do (while read -r line; do :; done; exit 42); [ $? = 42 ] && exit 0; done`,
];

const USED = '/dev/shm/.task-replay-used';
/** Holds the path of the working folder, and has the time at which its files were last recorded. */
const RECORDED = '/dev/shm/.task-replay-recorded';
export const IDLE_MINUTES = 30;

/**
 * A lasting container's first process. Once nobody has run `MARK_USED` for `IDLE_MINUTES`, it ends all else that runs.
 * The container then goes, unless a background job has changed files: those wait for the next command to record them.
 */
export const LASTING_COMMAND = [
  'sh',
  '-c',
  `trap '' INT; idle=0; while [ $idle -lt ${IDLE_MINUTES} ]; do sleep 60 & wait $!; idle=$((idle + 1))
if [ -e ${USED} ]; then rm -f ${USED}; idle=0; fi; done
kill -KILL -1
if find "$(cat ${RECORDED})" -newer ${RECORDED} | grep -q .; then while :; do sleep 60 & wait $!; done; fi`,
];
export const MARK_USED = ['sh', '-c', `: >${USED}`];
export const markRecorded = (folder: string): string => `printf '%s\\n' ${shellWords([folder])} >${RECORDED}`;

/** Proxies and kubelets drop a stream that is idle. */
const HEARTBEAT_MS = 30_000;

/** The owner's end, which also learns first that the container is gone. */
export class Lifeline {
  private cause?: Promise<TaskReplayError>;
  private onLoss = (): void => {};
  private readonly lost = new Promise<void>((resolve) => (this.onLoss = resolve));
  private heartbeat?: NodeJS.Timeout;

  hold(beat: () => void, closed: Promise<unknown>, diagnose: () => Promise<TaskReplayError>): void {
    if (!this.cause) this.heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
    void closed.then(() => this.end(diagnose));
  }

  /** The first cause given is the one that is kept. */
  end(diagnose: () => Promise<TaskReplayError> = removedByOwner): void {
    clearInterval(this.heartbeat);
    this.cause ??= diagnose();
    this.onLoss();
  }

  async causeOfLoss(waitMs: number): Promise<TaskReplayError | undefined> {
    if (this.cause || waitMs === 0) return this.cause;
    let timer: NodeJS.Timeout | undefined;
    await Promise.race([this.lost, new Promise((resolve) => (timer = setTimeout(resolve, waitMs)))]);
    clearTimeout(timer);
    return this.cause;
  }

  /** Makes a request of the container. If that fails because the container is gone, the error says why it went. */
  async guard<Result>(request: () => Promise<Result>): Promise<Result> {
    if (this.cause) throw await this.cause;
    return request().catch(async (error: unknown) => {
      throw (await this.causeOfLoss(1000)) ?? error;
    });
  }
}

async function removedByOwner(): Promise<TaskReplayError> {
  return machineFault('container-removed', 'The container has been removed.');
}
