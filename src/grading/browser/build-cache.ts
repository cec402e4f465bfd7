// The cache that the untouched snapshot's build leaves is kept in an image, so that a patch's build compiles only what changed.
import type { TaskContext } from '../../environment/environment.ts';
import { inContainer } from '../../environment/image-commands.ts';
import { exec } from '../../sandbox/exec.ts';
import type { Container, ContainerSpec } from '../../sandbox/sandbox.ts';

/**
 * Turbopack checks its cache against the files' content. It is void without the keys beside it. Next.js's other caches
 * stay behind: they hold fetched data, which a patch could not bring up to date.
 */
const FIND_CACHES = `for cache in $(find . -name node_modules -prune -o -path '*/.next/cache/turbopack' -prune -print); do
  for name in turbopack .rscinfo .previewinfo; do [ -e "\${cache%/*}/$name" ] && echo "\${cache%/*}/$name"; done
done`;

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
