import { build, type BuildOptions, type BuildResult, type Plugin } from 'esbuild';
import { chmod, cp, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { packageFile } from '../src/host/package-files.ts';
import { licencesOf } from './licences.ts';

const root = packageFile();
const dist = join(root, 'dist');

// Bundled CommonJS libraries expect these three names.
const COMMONJS_NAMES = [
  "import { createRequire as __createRequire } from 'node:module';",
  "import { fileURLToPath as __toPath } from 'node:url';",
  "const require = __createRequire(import.meta.url), __filename = __toPath(import.meta.url), __dirname = __toPath(new URL('.', import.meta.url));",
].join('');

/** Half of zod is messages in other languages, which every command and view would parse as it starts. */
const englishOnly: Plugin = {
  name: 'english-only',
  setup: (bundler) =>
    bundler.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js';",
    })),
};

const common: BuildOptions = {
  absWorkingDir: root,
  bundle: true,
  logLevel: 'warning',
  metafile: true,
  plugins: [englishOnly],
};
const playwright = ['playwright', 'playwright-core', '@playwright/test'];

async function filesBelow(folder: string): Promise<string[]> {
  const names = await readdir(join(root, folder), { recursive: true });
  return names.map((name) => `${folder}/${name.replaceAll('\\', '/')}`);
}

/** Split into chunks, so that a heavy library loads only when it is used. */
const fronts = (): Promise<BuildResult> =>
  build({
    ...common,
    entryPoints: { extension: 'src/extension/extension.ts', cli: 'src/cli/main.ts' },
    outdir: dist,
    chunkNames: 'chunks/[name]-[hash]',
    platform: 'node',
    target: 'node20',
    format: 'esm',
    splitting: true,
    minifySyntax: true,
    minifyWhitespace: true,
    mainFields: ['module', 'main'],
    external: ['vscode', ...playwright],
    // Parts of dockerode that we never call: they take 0.3 s to load, and ssh2 has native add-ons.
    alias: Object.fromEntries(
      ['ssh2', '@grpc/grpc-js', '@grpc/proto-loader', 'protobufjs'].map((name) => [name, './scripts/empty-module.cjs']),
    ),
    banner: { js: `#!/usr/bin/env node\n${COMMONJS_NAMES}` },
  });

/** Each webview/NAME/main.tsx becomes dist/webview/NAME.js and NAME.css. */
async function webviews(): Promise<BuildResult> {
  const mains = (await filesBelow('webview')).filter((file) => /^webview\/[^/]+\/main\.tsx$/.test(file));
  return build({
    ...common,
    entryPoints: mains.map((file) => ({ in: file, out: file.split('/')[1] ?? '' })),
    outdir: join(dist, 'webview'),
    target: 'es2022',
    format: 'esm',
    minify: true,
    loader: { '.ttf': 'dataurl' },
  });
}

/** What goes into sandboxes: each runtime/…/NAME.entry.ts becomes NAME.cjs, and other files than TypeScript are copied. */
async function runtime(): Promise<BuildResult> {
  await cp(join(root, 'runtime'), join(dist, 'runtime'), { recursive: true, filter: (file) => !file.endsWith('.ts') });
  const entries = (await filesBelow('runtime')).filter((file) => file.endsWith('.entry.ts'));
  return build({
    ...common,
    entryPoints: entries.map((file) => ({ in: file, out: file.replace(/\.entry\.ts$/, '') })),
    outdir: dist,
    outExtension: { '.js': '.cjs' },
    platform: 'node',
    target: 'node18',
    format: 'cjs',
    external: playwright,
  });
}

await rm(dist, { recursive: true, force: true });
const results = await Promise.all([fronts(), webviews(), runtime()]);
await writeFile(
  join(dist, 'THIRD-PARTY-LICENSES.txt'),
  await licencesOf(results.flatMap(({ metafile }) => metafile ?? [])),
);
await chmod(join(dist, 'cli.js'), 0o755);
