import { build, type BuildOptions, type BuildResult, type Metafile, type Plugin } from 'esbuild';
import { cp, mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { packageFile } from '../src/host/package-files.ts';
import { asCommonJs, withFirstChunks } from './commonjs-chunks.ts';
import { licencesOf } from './licences.ts';

const root = packageFile();
const dist = join(root, 'dist');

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

/** A CommonJS library in a chunk of its own has only a default export, though from source its names can be imported too. */
async function assertDefaultImports({ inputs }: Metafile): Promise<void> {
  for (const [file, { imports }] of Object.entries(inputs).filter(([name]) => name.startsWith('src/'))) {
    for (const { path, kind, original } of imports) {
      if (kind !== 'dynamic-import' || inputs[path]?.format !== 'cjs') continue;
      const uses = (await readFile(join(root, file), 'utf8')).split(`import('${original}')`).slice(1);
      if (uses.some((rest) => !rest.startsWith(').default')))
        throw new Error(`${file} loads ${original}, which is CommonJS. Write (await import('${original}')).default.`);
    }
  }
}

/** Split into chunks, so that a heavy library loads only when it is used. */
async function fronts(): Promise<BuildResult> {
  const result = await build({
    ...common,
    write: false,
    metafile: true,
    outExtension: { '.js': '.cjs' },
    entryPoints: {
      extension: 'src/extension/extension.ts',
      cli: 'src/cli/main.ts',
      resident: 'src/cli/resident/main.ts',
    },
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
  });
  await assertDefaultImports(result.metafile);
  await mkdir(join(dist, 'chunks'), { recursive: true });
  const converted = result.outputFiles.map(async ({ path, text }) => [path, await asCommonJs(text)] as const);
  const code = new Map(await Promise.all(converted));
  const codeOf = (output: string): string => code.get(join(root, output)) ?? '';
  for (const entry of ['dist/extension.cjs', 'dist/cli.cjs'])
    code.set(join(root, entry), withFirstChunks(entry, result.metafile, codeOf));
  await Promise.all([...code].map(([path, text]) => writeFile(path, text)));
  return result;
}

/** CommonJS, since Node takes a tenth of a short command to start its loader of ES modules. */
async function launcher(): Promise<BuildResult> {
  const outfile = join(dist, 'cli.js');
  await mkdir(dist, { recursive: true });
  await writeFile(join(dist, 'package.json'), '{ "type": "commonjs" }\n');
  return build({ ...common, entryPoints: ['src/cli/launch.entry.ts'], outfile, platform: 'node', format: 'cjs' });
}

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
  await cp(join(root, 'node_modules/@devcontainers/cli'), join(dist, 'runtime/devcontainer/cli'), { recursive: true });
  const entries = (await filesBelow('runtime')).filter((file) => file.endsWith('.entry.ts'));
  return build({
    ...common,
    entryPoints: [
      ...entries.map((file) => ({ in: file, out: file.replace(/\.entry\.ts$/, '') })),
      // An exported task's verifier is our own executor, so it lives in src.
      { in: 'src/author/export/verify.entry.ts', out: 'runtime/author/verify' },
    ],
    outdir: dist,
    outExtension: { '.js': '.cjs' },
    platform: 'node',
    target: 'node18',
    format: 'cjs',
    define: { 'import.meta.url': '__moduleUrl' },
    banner: { js: "'use strict'; const __moduleUrl = require('node:url').pathToFileURL(__filename).href;" },
    external: playwright,
  });
}

await rm(dist, { recursive: true, force: true });
const results = await Promise.all([fronts(), launcher(), webviews(), runtime()]);
await writeFile(
  join(dist, 'THIRD-PARTY-LICENSES.txt'),
  await licencesOf(results.flatMap(({ metafile }) => metafile ?? [])),
);
