import type { Duplex } from 'node:stream';
import { codeOf, machineFault } from '../../model/errors.ts';
import type { FileChanges, FileEntry } from '../../model/files.ts';
import { splitChanges } from '../paths.ts';
import type { Container, ContainerProcess, SpawnOptions } from '../sandbox.ts';
import { shellWords } from '../shell.ts';
import { ControlShells } from './control-shell.ts';
import { connectThrough } from './forward.ts';
import { markRecorded } from './lifeline.ts';
import { spawnProcess } from './process.ts';
import { listFiles, readFiles } from './read-files.ts';
import { SpareExecs } from './spare-execs.ts';
import type { Transport } from './transport.ts';
import { removeFiles, writeFiles } from './write-files.ts';

const PROBE = `command -v tar >/dev/null && command -v find >/dev/null && echo tools
find / -maxdepth 0 -printf 'gnu %C@'`;
const MEMORY_EVENTS = `for file in /sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control; do
  [ -r $file ] && while read -r line; do echo "$line"; done <$file
done`;

/** A container of Docker or Kubernetes. */
export class RemoteContainer implements Container {
  readonly leave?: () => void;
  readonly markRecorded?: (folder: string) => Promise<void>;
  private readonly shells = new Map<string | undefined, ControlShells>();
  private readonly spares: SpareExecs;
  private tools?: string;

  constructor(
    readonly id: string,
    private readonly transport: Transport,
    /** Set where it may lack the right to make its own folders. */
    private readonly user?: string,
  ) {
    this.spares = new SpareExecs(transport);
    const { leave } = transport;
    if (!leave) return;
    this.leave = () => {
      this.closeShells();
      leave();
    };
    this.markRecorded = async (folder) => {
      await Promise.allSettled([this.control().text(markRecorded(folder))]);
    };
  }

  resolve(path: string): string {
    return path;
  }

  async port(wanted: number): Promise<number> {
    return wanted;
  }

  spawn(command: string | string[], options: SpawnOptions = {}): Promise<ContainerProcess> {
    const [control, spare] = [this.control(options.user), this.spares.take(options)];
    const afresh = (): Promise<ContainerProcess> => spawnProcess(this.transport, control, command, options);
    if (!spare) return afresh();
    return spawnProcess(spare, control, command, options).catch((error: unknown) => {
      // An earlier command killed the shell while it waited.
      if (codeOf(error) !== 'cannot-spawn') throw error;
      return afresh();
    });
  }

  async getReady(commands: number): Promise<void> {
    await Promise.allSettled([this.spares.open(commands), this.probe()]);
  }

  async listFiles(folder: string, skip: string[] = []): Promise<Map<string, string>> {
    return listFiles(this.control(), (await this.probe()).includes('gnu'), folder, skip);
  }

  async *readFiles(folder: string, paths: string[]): AsyncIterable<FileEntry> {
    if (paths.length > 0) await this.probe();
    yield* readFiles(this.control(), folder, paths);
  }

  async changeFiles(folder: string, changes: Partial<FileChanges> | AsyncIterable<FileEntry>): Promise<void> {
    const { remove, write } = splitChanges(changes);
    await removeFiles(this.control(), folder, remove);
    const nothingToWrite = Array.isArray(write) && write.length === 0;
    if (nothingToWrite || !/^(|root|0)(:|$)/.test(this.user ?? '')) await this.makeFolder(folder);
    if (!nothingToWrite) await writeFiles(this, this.control(), folder, write);
  }

  connect(port: number): Promise<Duplex> {
    return connectThrough(this, port);
  }

  async ranOutOfMemory(): Promise<boolean> {
    try {
      return /^oom_kill [1-9]/m.test(await this.control().text(MEMORY_EVENTS));
    } catch (error) {
      if ((await this.transport.causeOfLoss(0))?.code === 'out-of-memory') return true;
      throw error;
    }
  }

  async remove(): Promise<void> {
    const removed = this.transport.remove();
    this.closeShells();
    await removed;
  }

  private closeShells(): void {
    for (const shells of this.shells.values()) shells.close();
    this.spares.close();
  }

  /** With no capabilities, only a process's own user may kill it. */
  private control(user?: string): ControlShells {
    const shells = this.shells.get(user) ?? new ControlShells(this.transport, user);
    this.shells.set(user, shells);
    return shells;
  }

  private async probe(): Promise<string> {
    this.tools ??= await this.control().text(PROBE);
    if (this.tools.includes('tools')) return this.tools;
    throw machineFault('image-lacks-tools', 'Files cannot leave this container. Add tar and find to its image.');
  }

  private async makeFolder(folder: string): Promise<void> {
    const status = 'while read -r line; do echo "$line"; done </proc/$$/status';
    const said = await this.control().text(`mkdir -p ${shellWords([folder])} 2>&1 || ${status}`);
    if (!said) return;
    const [, uid, gid] = /^Uid:\s+(\d+).*\nGid:\s+(\d+)/m.exec(said) ?? [];
    if (uid && gid && this.transport.makeFolder) return this.transport.makeFolder(folder, { uid: +uid, gid: +gid });
    throw machineFault('cannot-write', `${folder} cannot be made in the container: ${said.split('\n')[0]}`);
  }
}
