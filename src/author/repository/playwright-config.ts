import { posix } from 'node:path';
import * as z from 'zod';
import type { Codebase } from '../commit-specs.ts';
import { envFileIn, textIn } from './codebase.ts';
import { defaultExportOf } from './static-value.ts';

const maybe = <Type extends z.ZodType>(type: Type): z.ZodCatch<z.ZodOptional<Type>> => type.optional().catch(undefined);
const Use = maybe(
  z.object({ baseURL: maybe(z.string()), browserName: maybe(z.string()), defaultBrowserType: maybe(z.string()) }),
);
const Server = z.object({
  command: z.string(),
  url: maybe(z.string()),
  port: maybe(z.coerce.number().int().positive()),
  cwd: maybe(z.string()),
  timeout: maybe(z.number()),
  env: maybe(z.record(z.string(), z.unknown())),
});
const Config = z.object({
  timeout: maybe(z.number()),
  use: Use,
  webServer: z.unknown().optional(),
  projects: maybe(z.array(maybe(z.object({ name: z.string(), use: Use })))),
});
/** The desktop browsers that the grader lacks. It emulates phones in Chromium. */
const DEVICES = {
  'Desktop Firefox': { defaultBrowserType: 'firefox' },
  'Desktop Safari': { defaultBrowserType: 'webkit' },
};

export interface WebServer {
  command: string;
  folder: string;
  port?: number;
  path?: string;
  env: Record<string, string>;
  seconds?: number;
}

export interface PlaywrightConfig {
  /** In the order in which Playwright starts them. */
  servers: WebServer[];
  /** That of `baseURL`. */
  port?: number;
  /** One test's time. */
  seconds?: number;
  /** Set where some projects only repeat the tests in Firefox or WebKit. */
  chromiumProjects?: string[];
}

/** As it is in CI, with these variables set. A file that cannot be read says nothing. */
export async function readPlaywrightConfig(
  code: Codebase,
  path: string,
  env: Record<string, string> = {},
): Promise<PlaywrightConfig> {
  const text = await textIn(code, path);
  const envFile = /\bdotenv\b/.test(text)
    ? (/^(?!\s*(?:\/\/|\*)).*?['"`]((?:[\w./-]*\/)?\.env[\w.-]*)['"`]/m.exec(text)?.[1] ?? '.env')
    : undefined;
  const loaded = envFile ? await envFileIn(code, posix.join(posix.dirname(path), envFile)) : {};
  // Playwright hands its own variables to its servers. An app reads a plain .env by itself.
  const inherited = Object.entries(envFile === '.env' ? {} : loaded).filter(([name]) => !Object.hasOwn(env, name));
  const processEnv: Record<string, string> = { ...loaded, CI: 'true', ...env };
  const globals = { process: { env: processEnv }, devices: DEVICES, __dirname: '.' };
  let config: z.infer<typeof Config>;
  try {
    config = Config.parse(defaultExportOf(text, globals));
  } catch {
    return { servers: [] };
  }
  const servers = [config.webServer].flat().flatMap((given): WebServer[] => {
    const { data: server } = Server.safeParse(given);
    if (!server) return [];
    const url = urlOf(server.url);
    const own = Object.entries(server.env ?? {}).filter(
      ([name, value]) => value !== undefined && (value !== processEnv[name] || Object.hasOwn(loaded, name)),
    );
    return [
      {
        command: server.command,
        folder: posix.join(posix.dirname(path), server.cwd ?? '.', '.').replace(/\/$/, ''),
        port: server.port ?? (Number(url?.port) || undefined),
        path: url?.pathname === '/' ? undefined : url?.pathname,
        env: Object.fromEntries([...inherited, ...own].map(([name, value]) => [name, String(value)])),
        seconds: server.timeout && server.timeout / 1000,
      },
    ];
  });
  const projects = (config.projects ?? []).filter((project) => project !== undefined);
  const inChromium = projects.filter(
    ({ use }) => (use?.browserName ?? use?.defaultBrowserType ?? 'chromium') === 'chromium',
  );
  const narrows = inChromium.length < projects.length && inChromium.some(({ name }) => !/setup|teardown/i.test(name));
  return {
    servers,
    seconds: config.timeout && config.timeout / 1000,
    port: Number(urlOf(config.use?.baseURL ?? inChromium.at(-1)?.use?.baseURL)?.port) || undefined,
    chromiumProjects: narrows ? inChromium.map(({ name }) => name) : undefined,
  };
}

function urlOf(text: string | undefined): URL | undefined {
  const whole = text?.replace(/^(?=localhost:\d)/, 'http://');
  return whole && URL.canParse(whole) ? new URL(whole) : undefined;
}
