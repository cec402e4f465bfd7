// The cache that the untouched snapshot's build leaves is kept in an image, so that a patch's build compiles only what changed.
import type { TaskContext } from '../../environment/environment.ts';
import { inContainer } from '../../environment/image-commands.ts';
import { changedPaths, type FileChanges } from '../../model/files.ts';
import { exec } from '../../sandbox/exec.ts';
import type { Container, ContainerSpec } from '../../sandbox/sandbox.ts';
import { mayChangeDependencies } from './dependencies.ts';

/**
 * Turbopack, webpack and the type checker each check their cache against the files. Turbopack's is void without the keys
 * beside it. webpack's does not follow what a PostCSS or Babel configuration loads, so it stays behind where one names a
 * file. So do Next.js's other caches: they hold fetched data, which a patch could not bring up to date.
 */
const FIND_CACHES = `for cache in $(find . -name node_modules -prune -o -path '*/.next/cache' -prune -print); do
  app=\${cache%/.next/cache}
  names=.tsbuildinfo
  [ -e "$cache/turbopack" ] && names="$names turbopack .rscinfo .previewinfo"
  cat "$app"/postcss.config.* "$app"/.postcssrc* "$app"/babel.config.* "$app"/.babelrc* 2>/dev/null |
    grep -q '[.]/' || names="$names webpack"
  for name in $names; do [ -e "$cache/$name" ] && echo "$cache/$name"; done
done`;
const SETTINGS = /(^|\/)(\.[^/]*|[^/]*\.config\.[^/]*|[jt]sconfig[^/]*\.json)$/;

export const CACHE_VARIABLES = {
  // In a container, Next.js 15 makes a new key for each build, and that voids webpack's cache. It guards nothing in a sandbox.
  NEXT_SERVER_ACTIONS_ENCRYPTION_KEY: Buffer.alloc(32).toString('base64'),
};

/** A cache may not notice that the tools, or their settings, have changed. */
export function mayUseBuildCache(changes: FileChanges): boolean {
  return !mayChangeDependencies(changes) && !changedPaths(changes).some((path) => SETTINGS.test(path));
}

/** Keeps the image under the key, with the built container's caches and nothing else of its build. */
export async function keepBuildCache(
  context: TaskContext,
  key: string,
  built: Container,
  { image, user, workdir: cwd }: Pick<ContainerSpec, 'image' | 'user'> & { workdir: string },
): Promise<void> {
  const paths = (await exec(built, FIND_CACHES, { cwd })).stdout.split('\n').filter(Boolean);
  if (paths.length === 0) return;
  await inContainer(context, { image, user, role: 'build-cache' }, async (container) => {
    const [from, to] = await Promise.all([
      built.spawn(['tar', '-cf', '-', ...paths], { cwd }),
      container.spawn(['tar', '-xf', '-'], { cwd }),
    ]);
    from.stdout.pipe(to.stdin.on('error', () => {}));
    for (const stream of [from.stderr, to.stdout, to.stderr]) stream.resume();
    if ((await to.exited) === 0 && (await from.exited) === 0) await context.sandbox.kept?.keep(key, container);
    else await from.kill();
  });
}
