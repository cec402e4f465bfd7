import { join } from 'node:path';
import { parse } from 'smol-toml';
import * as z from 'zod';
import { readListedFile } from '../shared/small-file.ts';
import { badInput, messageOf } from '../../model/errors.ts';

const Seconds = z.coerce.number().positive().max(2e6);
const Variables = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]).transform(String)).default({});
const User = z.union([z.string(), z.number()]).transform(String).optional();
const Network = {
  network_mode: z.enum(['public', 'no-network', 'allowlist']).optional(),
  allowed_hosts: z.array(z.string()).optional(),
};
const Service = z.string().default('main');
const ContainerPath = z.string().refine((path) => !path.split('/').includes('..'), 'A path may not hold ".."');
const MEGABYTES: Record<string, number> = { G: 1024, M: 1, K: 1 / 1024 };

const EnvironmentConfig = z.object({
  ...Network,
  allow_internet: z.boolean().optional(),
  docker_image: z.string().optional(),
  os: z.string().default('linux'),
  workdir: z.string().optional(),
  env: Variables,
  cpus: z.coerce.number().positive().optional(),
  memory_mb: z.coerce.number().positive().optional(),
  memory: z
    .string()
    .regex(/^\s*\d+(\.\d+)?\s*[GMK]\s*$/i, 'Write a size such as "2G" or "512M"')
    .transform((size) => Math.ceil(parseFloat(size) * (MEGABYTES[size.trim().slice(-1).toUpperCase()] ?? 1)))
    .optional(),
  gpus: z.coerce.number().default(0),
  tpu: z.unknown().optional(),
  mcp_servers: z.array(z.object({ name: z.string(), url: z.string().optional() })).default([]),
  healthcheck: z
    .object({
      command: z.string(),
      interval_sec: Seconds.default(5),
      timeout_sec: Seconds.default(30),
      start_period_sec: z.coerce.number().default(0),
      retries: z.coerce.number().default(3),
    })
    .optional(),
});
export type EnvironmentConfig = z.infer<typeof EnvironmentConfig>;

const Artifact = z.preprocess(
  (artifact) => (typeof artifact === 'string' ? { source: artifact } : artifact),
  z.object({ source: ContainerPath, exclude: z.array(z.string()).default([]), service: Service }),
);
export type Artifact = z.infer<typeof Artifact>;

const Verifier = z
  .object({
    ...Network,
    timeout_sec: Seconds.default(600),
    env: Variables,
    user: User,
    environment_mode: z.enum(['shared', 'separate']).optional(),
    environment: EnvironmentConfig.optional(),
    collect: z
      .array(z.object({ command: z.string(), service: Service, timeout_sec: Seconds.default(60), user: User }))
      .default([]),
  })
  .refine(
    ({ environment, environment_mode }) => !environment || environment_mode !== 'shared',
    'A shared verifier cannot have an environment of its own',
  );

/** Harbor ignores keys that it does not know, and so does this. */
const Config = z.object({
  task: z
    .object({ name: z.string(), description: z.string().optional(), keywords: z.array(z.string()).default([]) })
    .optional(),
  metadata: z.record(z.string(), z.unknown()).default({}),
  artifacts: z.array(Artifact).default([]),
  steps: z.array(z.object({ name: z.string() })).default([]),
  agent: z.object({ ...Network, timeout_sec: Seconds.optional(), user: User }).prefault({}),
  verifier: Verifier.prefault({}),
  environment: EnvironmentConfig.prefault({}),
  solution: z.object({ env: Variables }).prefault({}),
});
export type Config = z.infer<typeof Config>;

export type NetworkWish = Pick<EnvironmentConfig, 'network_mode' | 'allowed_hosts'>;

export function parseConfig(text: string, path: string): Config {
  try {
    return Config.parse(parse(text, { maxDepth: 100 }));
  } catch (error) {
    const cause =
      error instanceof z.ZodError
        ? error.issues.map((issue) => `${issue.path.join('.')}: ${issue.message}`).join('; ')
        : `line ${(error as { line?: number }).line ?? 1}: ${messageOf(error).split('\n')[0]}`;
    throw badInput('bad-task-file', `${path} cannot be read (${cause}). Mend it.`, error);
  }
}

export async function readConfig(folder: string): Promise<Config> {
  const path = join(folder, 'task.toml');
  return parseConfig(await readListedFile(path, 2 ** 20), path);
}

export function hasSeparateVerifier({ verifier }: Config): boolean {
  return verifier.environment_mode === 'separate' || verifier.environment !== undefined;
}
