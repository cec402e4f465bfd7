import { posix } from 'node:path';
import { decodeText } from '../host/text-file.ts';
import type { Codebase } from './commit-specs.ts';

export interface Guesses {
  setup?: string;
  build?: string;
  /** Most likely first. */
  starts: string[];
  /** A start to try last, with no set-up and no build, for a page whose files are all there. */
  plain?: string;
}

interface Manifest {
  main?: string;
  workspaces?: unknown;
  scripts?: Record<string, string>;
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
}

const INSTALLERS = [
  ['pnpm-lock.yaml', 'npx --yes pnpm install --frozen-lockfile'],
  ['yarn.lock', 'npx --yes yarn install --frozen-lockfile'],
  ['package-lock.json', 'npm ci'],
  ['npm-shrinkwrap.json', 'npm ci'],
  ['package.json', 'npm install --no-package-lock'],
] as const;
/** Servers that take their port from a flag and not from PORT. */
const PORT_FLAG =
  /\b(vite|ng serve|webpack(-dev-server| serve)|astro|parcel|vue-cli-service serve|http-server|gulp serve)\b/;
const BUILDS_AS_IT_SERVES =
  /\b(vite(?! preview)|next dev|nuxt dev|astro dev|ng serve|react-scripts start|webpack(-dev-server| serve)|parcel|vue-cli-service serve)\b/;
/** What only tests need. The grader brings its own Playwright. */
const TEST_TOOL = /^(@playwright\/|playwright|@types\/|eslint|@eslint\/|prettier$)/;

/** The default environment has Node and no other server. */
function staticServer(folder: string): string {
  const script = [
    `const types={html:'text/html',js:'text/javascript',mjs:'text/javascript',css:'text/css',svg:'image/svg+xml'}`,
    `require('http').createServer((q,s)=>{const f='${folder}'+decodeURI(new URL(q.url,'http://x').pathname).replace(/[/]$/,'/index.html')`,
    `require('fs').readFile(f,(e,b)=>s.writeHead(e?404:200,{'content-type':types[f.split('.').pop()]||''}).end(b))}).listen(process.env.PORT,'127.0.0.1')`,
  ];
  return `node -e "${script.join(';').replace('$/', '\\$/')}"`;
}

async function isReadyToServe(code: Codebase, site: string): Promise<boolean> {
  const page = decodeText((await code.read(posix.join(site, 'index.html'))).content);
  const scripts = [...page.matchAll(/<script[^<>]{0,500}\ssrc=["']([^"'?#:]+)["'?#]/gi)].map(([, path = '']) => path);
  return scripts.length > 0 && scripts.every((path) => /\.m?js$/.test(path) && code.paths.has(posix.join(site, path)));
}

export async function readManifest(code: Codebase): Promise<Manifest> {
  try {
    return (JSON.parse(decodeText((await code.read('package.json')).content)) as Manifest | null) ?? {};
  } catch {
    return {};
  }
}

export function packagesOf({ dependencies, devDependencies }: Manifest): [name: string, version: string][] {
  return Object.entries({ ...dependencies, ...devDependencies }).filter(([name]) => !TEST_TOOL.test(name));
}

/** Reads how a codebase is installed, built and served. `start`, where the author gave one, decides whether it needs a build. */
export async function guessCommands(code: Codebase, start?: string): Promise<Guesses> {
  const manifest = await readManifest(code);
  const { scripts = {} } = manifest;
  const has = (path: string | undefined): path is string => path !== undefined && code.paths.has(path);
  const needsInstall = packagesOf(manifest).length > 0 || manifest.workspaces !== undefined;
  const config = [...code.paths].find((path) => /^playwright\.config\.[cm]?[jt]s$/.test(path));
  const webServer =
    config && /webServer:[^]*?command:\s*['"]([^'"\n]+)/.exec(decodeText((await code.read(config)).content))?.[1];
  const fromScripts = ['start', 'dev', 'serve', 'preview']
    .filter((name) => typeof scripts[name] === 'string')
    .map(
      (name) =>
        `npm ${name === 'start' ? name : `run ${name}`}${PORT_FLAG.test(scripts[name] ?? '') ? ' -- --port $PORT' : ''}`,
    );
  const servers = ['server.js', 'server.mjs', 'server/index.js', 'server/main.js', 'src/server.js'].filter(has);
  const site = ['.', 'public', 'www', 'docs'].find((folder) => has(`${folder}/index.html`.replace('./', '')));
  const starts = start
    ? [start]
    : [
        ...fromScripts,
        ...(webServer ? [webServer] : []),
        ...servers.map((path) => `node ${path}`),
        ...(site ? [staticServer(site)] : []),
      ];
  const compiled = Object.values(scripts).some((command) => BUILDS_AS_IT_SERVES.test(command));
  const first = starts[0] ?? '';
  const script = scripts[/^npm (?:run )?(\S+)/.exec(first)?.[1] ?? ''] ?? first;
  return {
    setup: needsInstall ? INSTALLERS.find(([file]) => has(file))?.[1] : undefined,
    build:
      scripts.build && !BUILDS_AS_IT_SERVES.test(script) && !/\bbuild\b/.test(script) ? 'npm run build' : undefined,
    starts: [...new Set(starts)],
    plain: site && !start && !compiled && (await isReadyToServe(code, site)) ? staticServer(site) : undefined,
  };
}

/** The port that a text, such as a server's output or a spec, says the app is on. */
export function portIn(text: string): number | undefined {
  const port = /(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):(\d{2,5})\b|\b(?:port|listening on) :?(\d{2,5})\b/i.exec(
    text,
  );
  return port ? Number(port[1] ?? port[2]) : undefined;
}
