// The ways in which a codebase may be served.
import { posix } from 'node:path';
import { decodeText } from '../../host/text-file.ts';
import type { TaskFile } from '../../model/task-file.ts';
import type { Codebase } from '../commit-specs.ts';
import { inFolder, shellWord } from './codebase.ts';
import type { PlaywrightConfig, WebServer } from './playwright-config.ts';

export type App = NonNullable<TaskFile['app']>;
/** With the build that its command began with, if that could be split off. */
export type AppGuess = App & { build?: string };
type Scripts = Record<string, string>;

/** Servers that take their port from a flag and not from PORT. */
const PORT_FLAG =
  /\b(vite|ng serve|webpack(-dev-server| serve)|astro|parcel|vue-cli-service serve|http-server|gulp serve)\b/;
const BUILDS_AS_IT_SERVES =
  /\b(vite(?! preview| build)|next dev|nuxt dev|astro dev|ng serve|react-scripts start|webpack(-dev-server| serve)|parcel|vue-cli-service serve)\b/;
const BUILD_THEN_SERVE = /^((?:npm|pnpm|yarn|bun) (?:run )?build[\w:-]*) && (.+)$/;
const ON_PATH = /^(\(?cd|npm|npx|pnpm|yarn|bunx?|node|python3?|uv|poetry|go|make|sh|bash|\.?\/\S*)(\s|$)/;

/** The default environment has Node and no other server. */
export function staticServer(folder: string): string {
  const script = [
    `const types={html:'text/html',js:'text/javascript',mjs:'text/javascript',css:'text/css',svg:'image/svg+xml'}`,
    `require('http').createServer((q,s)=>{const f='${folder}'+decodeURI(new URL(q.url,'http://x').pathname).replace(/[/]$/,'/index.html')`,
    `require('fs').readFile(f,(e,b)=>s.writeHead(e?404:200,{'content-type':types[f.split('.').pop()]||''}).end(b))}).listen(process.env.PORT,'127.0.0.1')`,
  ];
  return `node -e "${script.join(';').replace('$/', '\\$/')}"`;
}

export async function isReadyToServe(code: Codebase, site: string): Promise<boolean> {
  const page = decodeText((await code.read(posix.join(site, 'index.html'))).content);
  const scripts = [...page.matchAll(/<script[^<>]{0,500}\ssrc=["']([^"'?#:]+)["'?#]/gi)].map(([, path = '']) => path);
  return scripts.length > 0 && scripts.every((path) => /\.m?js$/.test(path) && code.paths.has(posix.join(site, path)));
}

/** Playwright is run by a package's script, so its commands find the package's programs. */
export function withPackagePrograms(command: string): string {
  const isFound = command.split('&&').every((part) => ON_PATH.test(part.trim()));
  return isFound ? command : `export PATH="$PWD/node_modules/.bin:$PATH" && ${command}`;
}

/** The app is the server at `baseURL`, or else the last. */
export function appOfWebServers({ servers, port }: PlaywrightConfig): AppGuess | undefined {
  const main = servers.find((server) => port && server.port === port) ?? servers.at(-1);
  if (!main) return undefined;
  const startOf = ({ folder, command }: WebServer): string => inFolder(folder, withPackagePrograms(command));
  const exportsOf = ({ env }: WebServer): string[] =>
    Object.entries(env).map(([name, value]) => `export ${shellWord(`${name}=${value}`)}`);
  const before = servers
    .filter((server) => server !== main)
    .map((server) => ({ start: [...exportsOf(server), startOf(server)].join(' && '), port: server.port }));
  // A build of its own can be kept, and fails as a build. It would lack the server's variables, and the other servers.
  const isAlone = servers.length === 1 && Object.keys(main.env).length === 0;
  const [, build, command = main.command] = (isAlone && BUILD_THEN_SERVE.exec(main.command)) || [];
  return {
    build: build && inFolder(main.folder, build),
    start: startOf({ ...main, command }),
    port: main.port ?? port,
    path: main.path,
    env: Object.keys(main.env).length > 0 ? main.env : undefined,
    before: before.length > 0 ? before : undefined,
  };
}

export function scriptStarts(scripts: Scripts, manager: string): string[] {
  const flag = `${manager === 'npm' ? ' --' : ''} --port $PORT`;
  return ['start', 'dev', 'serve', 'preview']
    .filter((name) => typeof scripts[name] === 'string')
    .map(
      (name) =>
        `${manager} ${name === 'start' ? name : `run ${name}`}${PORT_FLAG.test(scripts[name] ?? '') ? flag : ''}`,
    );
}

function withScripts(start: string, scripts: Scripts): string {
  const names = [...start.matchAll(/\b(?:npm|pnpm|yarn|bun) (?:run )?([\w:.-]+)/g)].map(([, name = '']) => name);
  return [start, ...names.map((name) => scripts[name])].join('\n');
}

/** The development server that a command, or the script that it calls, starts, such as "vite". */
export function devServerOf(start: string, scripts: Scripts): string | undefined {
  return BUILDS_AS_IT_SERVES.exec(withScripts(start, scripts))?.[0];
}

/** Whether a command, or the script that it calls, builds what it serves. */
export function buildsItself(start: string, scripts: Scripts): boolean {
  const others = withScripts(start, scripts).replace(/\bserve .*/g, '');
  return devServerOf(start, scripts) !== undefined || /(?<![/.])\bbuild\b(?![/.])/.test(others);
}

/** The port that a text, such as a server's output or a spec, says the app is on. */
export function portIn(text: string): number | undefined {
  const port = /(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):(\d{2,5})\b|\b(?:port|listening on) :?(\d{2,5})\b/i.exec(
    text,
  );
  return port ? Number(port[1] ?? port[2]) : undefined;
}
