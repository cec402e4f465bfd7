import type { Duplex, Readable, Writable } from 'node:stream';
import type { Disk } from '../host/disk.ts';
import type { FileChanges, FileEntry } from '../model/files.ts';
import type { SandboxKind } from '../model/task.ts';
import type { Work } from '../model/work.ts';

/** Where a task's code runs. A fault of the sandbox itself is thrown as a `machine` TaskReplayError. */
export interface Sandbox {
  /** For records and messages. Code that needs to know what a sandbox can do asks `capabilities`. */
  readonly kind: SandboxKind;
  readonly capabilities: SandboxCapabilities;
  /** The rules of isolation that it has found it cannot keep, a sentence each. Known once a container has started. */
  readonly isolationGaps?: string[];
  /** Set where a running container's files can be saved cheaply. */
  readonly kept?: KeptImages;
  /** Gets or builds an image. Results are cached by content. */
  image(source: ImageSource, work: Work): Promise<Image>;
  /** Adds files and the results of commands, run with a network, to an image. Cached by `layer.key`. */
  extend(base: Image, layer: Layer, work: Work): Promise<Image>;
  start(spec: ContainerSpec, work: Work): Promise<Container>;
  /** Named containers that share a network namespace and nothing else. It resolves when all of them are healthy. */
  startGroup<Name extends string>(specs: Record<Name, ContainerSpec>, work: GroupWork): Promise<ContainerGroup<Name>>;
  /** Starts a container that can hold the network for one group with these specs after another. */
  startHost?(spec: ContainerSpec, guests: ContainerSpec[], work: Work): Promise<HostContainer>;
  /** Takes over the `lasting` container that an earlier process left, if it still runs. */
  adopt?(id: string): Promise<Container | undefined>;
  /** Removes this store's containers whose owning process is gone, and says how many. */
  clearOrphans(): Promise<number>;
  /** Removes every container that this object started, and closes its connections. */
  dispose(): Promise<void>;
}

/** Images of containers, under keys that the caller gives. Only the newest few stay. */
export interface KeptImages {
  find(key: string): Promise<Image | undefined>;
  keep(key: string, container: Container): Promise<void>;
}

export interface SandboxCapabilities {
  /** It runs any image. Otherwise it has only the default environment, made of this machine's programs. */
  images: boolean;
  /** A task's code cannot reach this machine's files or network. */
  isolates: boolean;
  /** Each group has ports of its own. Otherwise they are this machine's, and two apps can meet on one. */
  ownPorts: boolean;
  /** A `lasting` container outlives the process that started it. */
  keepsContainers: boolean;
  /** A scheduler gives each group its share of other machines' cores. */
  ownCores?: boolean;
}

export type ImageSource =
  /** Node, git, Chromium and Playwright; `python` adds pytest-playwright. */
  | { type: 'default'; python?: boolean }
  /** `confirmPull` is asked before a download, with its size where the registry tells it. */
  | { type: 'named'; name: string; platform?: string; confirmPull?: (bytes: number | undefined) => Promise<boolean> }
  | { type: 'dockerfile'; context: string; dockerfile: string; args?: Record<string, string>; target?: string };

export interface Image {
  /** Fixes the content: a digest where there is one. */
  id: string;
  workdir?: string;
  user?: string;
  /** Its own ENTRYPOINT and CMD. Neither runs, unless a container's `boot` names it. */
  entrypoint?: string[];
  command?: string[];
  /** The TCP ports that it exposes. */
  ports?: number[];
  /** The folders that it declares as volumes. */
  volumes?: string[];
  /** Its `devcontainer.metadata` label. */
  devcontainerLabel?: string;
}

export interface Layer {
  /** A hash of everything that the layer depends on, the base image aside. */
  key: string;
  /** Runs only when the layer is not cached. */
  make(container: Container): Promise<void>;
  env?: Record<string, string>;
  /** Also drops the base's layers, so that what `make` deleted is in none of them. */
  flatten?: boolean;
}

export interface ContainerSpec {
  image: Image;
  /** For its label and name: `attempt`, `app`, `grader`... */
  role: string;
  attempt?: string;
  env?: Record<string, string>;
  user?: string;
  /** Off unless the user agreed. */
  network?: boolean;
  memoryMb?: number;
  cpus?: number;
  processes?: number;
  /** Keeps the capabilities that `docker run` gives, and lets setuid programs work. Otherwise it has none. */
  usualPrivileges?: boolean;
  /** Linux capabilities that are added to those. */
  capabilities?: string[];
  /** With no network, it still gets an interface that leads nowhere, so that a browser in it says that it is online. */
  looksOnline?: boolean;
  /** Started in the background, before anything else runs in it, and once the containers named in `after` are healthy. */
  boot?: { command: string[]; cwd?: string; user?: string; after?: string[] };
  health?: HealthCheck;
  /** Names under which the whole group reaches it, beside localhost. */
  hostnames?: string[];
  /** Containers that start in its group, and go when it does. */
  services?: Record<string, ContainerSpec>;
  /** Where the sandbox `keepsContainers`: once `leave` is called, it waits for `adopt` until it has long been idle. */
  lasting?: boolean;
  /** The sandbox may end the container after this long. */
  deadlineMs?: number;
}

/** As Docker's: the container is healthy once the command succeeds. Failures in the start period do not count. */
export interface HealthCheck {
  command: string | string[];
  cwd?: string;
  intervalSeconds: number;
  timeoutSeconds: number;
  startPeriodSeconds: number;
  retries: number;
}

export interface ContainerGroup<Name extends string = string> {
  containers: Record<Name, Container>;
  remove(): Promise<void>;
}

export interface GroupWork extends Work {
  /** Hears of the containers as soon as they run, before any has booted. */
  onRunning?: (containers: Record<string, Container>) => void;
}

export interface HostContainer {
  container: Container;
  /** As the sandbox's own, but on this container's network. Removing the group leaves this container. */
  startGroup<Name extends string>(specs: Record<Name, ContainerSpec>, work: GroupWork): Promise<ContainerGroup<Name>>;
}

/** Folders are absolute POSIX paths, as in the container. The local sandbox maps them into a temporary folder. */
export interface Container {
  readonly id: string;
  /** Those that its spec named. */
  readonly services?: Record<string, Container>;
  /** Set where its files are on a disk of this machine, which may lack modes, links or case. */
  readonly disk?: Disk;
  /** A folder or file as the container's own processes must name it. */
  resolve(path: string): string;
  /** The port to use where a task wants this one. Only the local sandbox, which shares the host's ports, gives another. */
  port(wanted: number): Promise<number>;
  /** A string runs in the container's shell. An array runs as it is. */
  spawn(command: string | string[], options?: SpawnOptions): Promise<ContainerProcess>;
  /** Opens the way for so many commands or writes, and for reading files, so that they start at once. Never fails. */
  getReady?(commands: number): Promise<void>;
  /** Every file and symlink below the folder, each with a stamp that changes when it does. `skip` names folders, relative to it. */
  listFiles(folder: string, skip?: string[]): Promise<Map<string, string>>;
  /** Leaves out a path that has gone. Never follows a symlink. */
  readFiles(folder: string, paths: string[]): AsyncIterable<FileEntry>;
  /** Makes folders as needed, owned by the container's user. */
  changeFiles(folder: string, changes: Partial<FileChanges> | AsyncIterable<FileEntry>): Promise<void>;
  /** Opens a TCP connection to a port on the container's loopback. */
  connect(port: number): Promise<Duplex>;
  /** Whether the kernel killed one of its processes for want of memory. */
  ranOutOfMemory(): Promise<boolean>;
  /** Only a lasting container has this. It lets go of the container, which keeps running. */
  leave?(): void;
  /** Only a lasting container has this. Once idle, it stays if anything in the folder has changed since. Never fails. */
  markRecorded?(folder: string): Promise<void>;
  remove(): Promise<void>;
}

export interface SpawnOptions {
  cwd?: string;
  env?: Record<string, string>;
  user?: string;
  /** Gives it a terminal of this size. All output then comes on `stdout`. */
  terminal?: { columns: number; rows: number };
}

export interface ContainerProcess {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** The exit code. It comes even when a background child keeps the output open, and rejects when the sandbox dies. */
  exited: Promise<number>;
  resize(columns: number, rows: number): Promise<void>;
  /** Ends the process and all that it started. */
  kill(): Promise<void>;
}
