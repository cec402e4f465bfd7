import { posix } from 'node:path';
import type { Tools } from '../../environment/tools.ts';
import type { Codebase } from '../commit-specs.ts';
import {
  folderWith,
  inFolder,
  oneAfterAnother,
  packagesOf,
  readManifest,
  textIn,
  upFrom,
  type Manifest,
} from './codebase.ts';
import type { TestJob } from './workflow.ts';

const LOCKS = {
  'pnpm-lock.yaml': 'pnpm',
  'yarn.lock': 'yarn',
  'bun.lock': 'bun',
  'bun.lockb': 'bun',
  'package-lock.json': 'npm',
  'npm-shrinkwrap.json': 'npm',
} as const;
type Manager = (typeof LOCKS)[keyof typeof LOCKS];

/** The Node of the default image. */
const DEFAULT_NODE = 22;
const PNPM_OF_LOCK: Record<string, string> = { 5: '7', 6: '8' };
const OWN_SCRIPTS = ['preinstall', 'install', 'postinstall', 'prepare'];
const BUILDS = /build|\b(tsc|tsup|rollup)\b/;
/** What an install reads, when none of the repository's own scripts runs. */
export const INSTALL_INPUTS = [
  'package.json',
  ...Object.keys(LOCKS),
  ...'pnpm-workspace.yaml .pnpmfile.cjs .npmrc .yarnrc .yarnrc.yml .yarn/ bunfig.toml patches/'.split(' '),
];

export interface NodeProject {
  manager: Manager;
  tools: Tools;
  /** Builds again the workspace's packages that an install builds, so that a change to one counts. */
  prepare?: string;
  /** Absent when there is nothing to install. */
  install?: {
    /** With every script. */
    whole: string;
    withoutScripts: string;
    /** Runs the scripts that were left out. Set where the repository has some of its own, which may read any file. */
    scripts?: string;
    /** Whether packages come from the repository's own folders, so that the install reads more than INSTALL_INPUTS. */
    readsSource: boolean;
  };
}

/** Where the package in a folder is installed from: the top of its workspace, if it is in one. */
export function installFolderOf(code: Codebase, folder: string): string {
  return folderWith(code, folder, ...Object.keys(LOCKS), 'pnpm-workspace.yaml') ?? folder;
}

export async function nodeProjectOf(code: Codebase, folder: string, job?: TestJob): Promise<NodeProject> {
  const root = installFolderOf(code, folder);
  const has = (name: string): boolean => code.paths.has(posix.join(root, name));
  const manifest = await readManifest(code, root);
  const [, named, pinned] = /^(npm|pnpm|yarn|bun)@(\d[\w.-]*)/.exec(String(manifest.packageManager)) ?? [];
  const found = Object.entries(LOCKS).filter(([name, owner]) => has(name) && (!named || owner === named));
  const locks = found.length > 1 ? await keptUpFirst(code, root, manifest, found, job?.manager) : found;
  const manager = (named as Manager | undefined) ?? locks[0]?.[1] ?? (has('pnpm-workspace.yaml') ? 'pnpm' : 'npm');
  const lock = locks[0] && manager !== 'bun' && manager !== 'npm' ? await textIn(code, root, locks[0][0]) : '';
  const version = pinned ?? versionFor(manager, lock);
  const node = await nodeVersionOf(code, folder, manifest, job?.versions.node);
  const tools = { ...(node && { node }), ...(version && { [manager]: version }) };

  const isWorkspace = manifest.workspaces !== undefined || has('pnpm-workspace.yaml');
  if (!isWorkspace && packagesOf(manifest).length === 0) return { manager, tools };
  const members = [...code.paths].filter((path) => isWorkspace && posix.basename(path) === 'package.json');
  const manifests = [manifest, ...(await Promise.all(members.map((path) => readManifest(code, posix.dirname(path)))))];
  const berry = manager === 'yarn' && Number.parseInt(version ?? '') > 1;
  const whole = installCommand(manager, berry, locks.length > 0);
  const own = OWN_SCRIPTS.filter((name) => manifest.scripts?.[name]).map((name) => `${manager} run ${name}`);
  const rebuild =
    manager === 'pnpm'
      ? 'pnpm rebuild --recursive --pending'
      : berry
        ? 'yarn rebuild'
        : oneAfterAnother(['npm rebuild', ...own]);
  const hasScripts = manifests.some(({ scripts }) => OWN_SCRIPTS.some((name) => scripts?.[name]));
  const built = members.filter(
    (path, index) => posix.dirname(path) !== root && BUILDS.test(manifests[index + 1]?.scripts?.prepare ?? ''),
  );
  const eachPrepare = oneAfterAnother(built.map((path) => inFolder(posix.dirname(path), `${manager} run prepare`)));
  return {
    manager,
    tools,
    // pnpm knows which package needs which.
    prepare: manager === 'pnpm' && built.length > 0 ? inFolder(root, 'pnpm --recursive run prepare') : eachPrepare,
    install: {
      whole: inFolder(root, whole),
      withoutScripts: inFolder(root, `${whole} ${berry ? '--mode=skip-build' : '--ignore-scripts'}`),
      scripts: hasScripts && rebuild ? inFolder(root, rebuild) : undefined,
      readsSource: manifests.some(
        (each, index) =>
          (index > 0 && 'bin' in each) || packagesOf(each).some(([, from]) => /^(file|portal):|^\.\.?\//.test(from)),
      ),
    },
  };
}

/** Of several lock files, one is often left over. The workflow's comes first, and then the one that lacks fewest packages. */
async function keptUpFirst(
  code: Codebase,
  root: string,
  manifest: Manifest,
  locks: [string, Manager][],
  inCi?: string,
): Promise<[string, Manager][]> {
  const packages = packagesOf(manifest);
  const lacking = new Map<string, number>();
  for (const [name, owner] of locks) {
    const text = await textIn(code, root, name);
    lacking.set(name, owner === inCi ? -1 : packages.filter(([each]) => !text.includes(each)).length);
  }
  return locks.toSorted(([a], [b]) => (lacking.get(a) ?? 0) - (lacking.get(b) ?? 0));
}

function installCommand(manager: Manager, berry: boolean, locked: boolean): string {
  if (manager === 'npm') return locked ? 'npm ci' : 'npm install --no-package-lock';
  return `${manager} install${locked && !berry ? ' --frozen-lockfile' : ''}`;
}

/** The newest version that reads this lock file as it is. */
function versionFor(manager: Manager, lock: string): string | undefined {
  if (manager === 'pnpm') return PNPM_OF_LOCK[/^lockfileVersion: ['"]?(\d+)/m.exec(lock)?.[1] ?? ''] ?? '10';
  if (manager !== 'yarn') return manager === 'bun' ? '1' : undefined;
  const format = Number(/^__metadata:\s+version: (\d+)/m.exec(lock)?.[1] ?? 0);
  return format === 0 ? '1' : format < 7 ? '3' : '4';
}

/** The major version, as few exact ones can be installed. */
async function nodeVersionOf(
  code: Codebase,
  folder: string,
  manifest: Manifest,
  inCi = '',
): Promise<string | undefined> {
  const said = [inCi];
  for (const each of upFrom(folder)) {
    said.push(await textIn(code, each, '.nvmrc'), await textIn(code, each, '.node-version'));
    const managed = (await textIn(code, each, '.tool-versions')) + (await textIn(code, each, 'mise.toml'));
    said.push(/^node(?:js)?[ =]+["']?(\S+)/m.exec(managed)?.[1] ?? '');
  }
  const exact = [...said, String(manifest.volta?.node)].flatMap((text) => /^\s*v?(\d+)/.exec(text)?.[1] ?? [])[0];
  const range = String(manifest.engines?.node);
  const majors = [...range.matchAll(/(?:^|\|\|)\s*[\^~>=v ]*(\d+)/g)].map(([, major]) => Number(major));
  const takesDefault =
    majors.includes(DEFAULT_NODE) || (/>/.test(range) && !/</.test(range) && Math.max(...majors) < DEFAULT_NODE);
  return exact ?? (majors.length === 0 || takesDefault ? undefined : String(Math.max(...majors)));
}
