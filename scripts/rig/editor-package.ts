import { createVSIX } from '@vscode/vsce';
import { existsSync } from 'node:fs';
import { cp, mkdtemp, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { packageFile } from '../../src/host/package-files.ts';

interface Manifest {
  files: string[];
  dependencies: Record<string, string>;
}

/** Packs a copy of the project, since vsce refuses a package.json with "files" beside a .vscodeignore. */
export async function makeVsix(path: string): Promise<void> {
  if (!existsSync(packageFile('dist', 'extension.cjs'))) throw new Error('dist is not built. Run: npm run build');
  const manifest = JSON.parse(await readFile(packageFile('package.json'), 'utf8')) as Manifest;
  // Playwright cannot be bundled, so its packages ship as files.
  const libraries = Object.keys(manifest.dependencies).map((name) => join('node_modules', name));
  const stage = await realpath(await mkdtemp(join(tmpdir(), 'task-replay-vsix-')));
  try {
    for (const name of [...manifest.files, ...libraries, '.vscodeignore', 'README.md', 'LICENSE', 'CHANGELOG.md']) {
      if (!existsSync(packageFile(name))) continue;
      await cp(packageFile(name), join(stage, name), { recursive: true, dereference: true });
    }
    const shipped = { ...manifest, files: undefined, scripts: undefined, devDependencies: undefined };
    await writeFile(join(stage, 'package.json'), JSON.stringify(shipped, null, 2));
    await createVSIX({
      cwd: stage,
      packagePath: path,
      useYarn: false,
      allowMissingRepository: true,
      rewriteRelativeLinks: false,
      skipLicense: !existsSync(join(stage, 'LICENSE')),
      // Scanning Playwright's bundles for secrets takes longer than all the rest.
      allowPackageAllSecrets: true,
      allowPackageEnvFile: true,
    });
  } finally {
    await rm(stage, { recursive: true, force: true });
  }
}
