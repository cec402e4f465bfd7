import { posix } from 'node:path';
import { escapeRegExp } from '../model/escape-regexp.ts';
import { exec } from '../sandbox/exec.ts';
import { shellWords } from '../sandbox/shell.ts';
import type { Shell } from '../attempt/live-attempt.ts';

const ABSOLUTE_PATH = /(?<![\w.:/~-])(?:\/[\w@.+-]+){2,20}/g;

/** Works out where the agent had the repository, from the paths in its record that end in a file of the snapshot. */
export function recordedRoot(
  texts: string[],
  files: ReadonlySet<string>,
  stated: string | undefined,
): string | undefined {
  const votes = new Map<string, number>();
  for (const path of new Set(texts.flatMap((text) => text.match(ABSOLUTE_PATH) ?? []))) {
    const names = path.split('/');
    const cut = names.findIndex((_, index) => index > 1 && files.has(names.slice(index).join('/')));
    const root = names.slice(0, cut).join('/');
    if (cut > 0 && !/node_modules|site-packages/.test(root)) votes.set(root, (votes.get(root) ?? 0) + 1);
  }
  const [best] = [...votes].sort(([, a], [, b]) => b - a).find(([root]) => !stated || root.startsWith(stated)) ?? [];
  const entered = texts
    .map((text) => /(?:^|")cd (\/[\w@.+/-]+) *(?:&&|;)/.exec(text)?.[1])
    .find((path) => path && path !== '/tmp');
  const root = stated && votes.has(stated) ? stated : (best ?? stated ?? entered);
  return root?.replace(/[\\/]+$/, '') || undefined;
}

/** Between the agent's folder and the task's. */
export class PathMap {
  private constructor(
    private readonly recorded: string | undefined,
    private readonly workdir: string,
    /** The task's folder as its processes name it. */
    private readonly resolved: string,
    /** Whether the agent's paths work as they are. */
    private readonly isLinked: boolean,
  ) {}

  /** A link is better than rewriting, since it also serves the scripts that the agent wrote. It is never made on the host. */
  static async open({ container, workdir }: Shell, recorded: string | undefined): Promise<PathMap> {
    const resolved = container.resolve(workdir);
    let isLinked = recorded === undefined || recorded === resolved;
    if (
      !isLinked &&
      resolved === workdir &&
      recorded?.startsWith('/') &&
      !`${posix.normalize(recorded)}/`.startsWith(`${workdir}/`)
    ) {
      const [link, folder, target] = [recorded, posix.dirname(recorded), workdir].map((path) => shellWords([path]));
      const script = `[ ! -e ${link} ] && mkdir -p ${folder} && ln -s ${target} ${link}`;
      isLinked = (await exec(container, script, { user: 'root' })).exitCode === 0;
    }
    return new PathMap(recorded, workdir, resolved, isLinked);
  }

  command(text: string): string {
    return this.isLinked ? text : this.swap(text, this.recorded, this.resolved);
  }

  /** A file tool's path, as the container's path. */
  path(path: string): string {
    const { recorded } = this;
    if (!recorded || !path.startsWith(recorded) || !/^([\\/]|$)/.test(path.slice(recorded.length))) return path;
    return this.workdir + path.slice(recorded.length).replaceAll('\\', '/');
  }

  patch(text: string): string {
    return text.replace(
      /^(\*\*\* (?:\w+ File|Move to): )(.+)$/gm,
      (_, header: string, path: string) => header + this.path(path),
    );
  }

  /** An output with the task's folder under the agent's name for it. */
  asRecorded(output: string): string {
    return this.recorded ? this.swap(output, this.resolved, this.recorded) : output;
  }

  private swap(text: string, from: string | undefined, to: string): string {
    return from ? text.replace(new RegExp(`(?<![\\w.-])${escapeRegExp(from)}(?![\\w-]|\\.\\w)`, 'g'), () => to) : text;
  }
}
