import { parse, printParseErrorCode, type ParseError } from 'jsonc-parser';
import { posix } from 'node:path';
import * as z from 'zod';
import { badInput } from '../model/errors.ts';

const OneCommand = z.union([z.string(), z.array(z.string())]);
const Commands = z.union([OneCommand, z.record(z.string(), OneCommand)]).optional();
const Variables = z.record(z.string(), z.string().nullable()).optional();

// https://containers.dev/implementors/json_reference/
const Honoured = z.object({
  image: z.string().optional(),
  build: z
    .looseObject({
      dockerfile: z.string().optional(),
      context: z.string().optional(),
      args: Variables,
      target: z.string().optional(),
    })
    .optional(),
  dockerFile: z.string().optional(),
  context: z.string().optional(),
  containerEnv: Variables,
  remoteEnv: Variables,
  containerUser: z.string().optional(),
  remoteUser: z.string().optional(),
  workspaceFolder: z.string().optional(),
  onCreateCommand: Commands,
  updateContentCommand: Commands,
  postCreateCommand: Commands,
});

/** Keys that describe, or that only concern an editor's window. */
const HARMLESS = new Set(['$schema', 'name', 'customizations', 'extensions', 'settings', 'waitFor', 'init']);
const REACH_THE_HOST = new Set(
  'initializeCommand mounts workspaceMount runArgs privileged capAdd securityOpt appPort build.options'.split(' '),
);

export interface Devcontainer {
  image?: string;
  /** Paths are relative to the devcontainer.json's folder. */
  build?: { dockerfile: string; context: string; args: Record<string, string>; target?: string };
  /** Values may hold `${containerEnv:NAME}`, which only the image can fill in. */
  env: Record<string, string>;
  user?: string;
  workdir?: string;
  commands: (string | string[])[];
  warnings: string[];
}

export function parseDevcontainer(text: string, path: string): Devcontainer {
  const json = parseJsonc(text, path);
  const parsed = Honoured.safeParse(json);
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    const field = issue?.path.length ? `"${issue.path.join('.')}"` : 'The file';
    throw badInput('bad-devcontainer', `${path}: ${field} is wrong (${issue?.message}). Correct it.`);
  }
  const file = parsed.data;
  const dockerfile = file.build?.dockerfile ?? file.dockerFile;
  if (!file.image && !dockerfile) {
    const compose = 'dockerComposeFile' in (json as object) ? '"dockerComposeFile" is not supported. ' : '';
    throw badInput('bad-devcontainer', `${path}: ${compose}Give "image" or "build.dockerfile".`);
  }

  const extraKeys = [
    ...Object.keys(json as object).filter((key) => !Object.hasOwn(Honoured.shape, key) && !HARMLESS.has(key)),
    ...Object.keys(file.build ?? {})
      .filter((key) => !['dockerfile', 'context', 'args', 'target'].includes(key))
      .map((key) => `build.${key}`),
  ];
  const warnings = new Set(
    extraKeys.map(
      (key) =>
        `devcontainer.json's "${key}" is not used: ${REACH_THE_HOST.has(key) ? 'it would reach the host' : 'Task Replay does not support it'}.`,
    ),
  );

  const workdir = file.workspaceFolder?.replace(/\$\{\w+Basename\}/g, 'app') ?? '/app';
  const fillIn = (value: string): string =>
    value.replace(/\$\{(\w+)(?::(\w+)(?::([^}]*))?)?\}/g, (whole, kind: string, _name, fallback?: string) => {
      if (kind === 'containerWorkspaceFolder') return workdir;
      if (kind.endsWith('WorkspaceFolderBasename')) return posix.basename(workdir);
      if (!['localEnv', 'env', 'localWorkspaceFolder'].includes(kind)) return whole;
      if (fallback === undefined) warnings.add(`devcontainer.json's ${whole} is left empty: it would read the host.`);
      return fallback ?? '';
    });
  const filled = (variables: z.infer<typeof Variables>): Record<string, string> =>
    Object.fromEntries(
      Object.entries(variables ?? {}).flatMap(([name, value]) => (value === null ? [] : [[name, fillIn(value)]])),
    );
  const commands = [file.onCreateCommand, file.updateContentCommand, file.postCreateCommand]
    .flatMap((given) => (typeof given === 'object' && !Array.isArray(given) ? Object.values(given) : [given ?? '']))
    .filter((command) => command.length > 0)
    .map((command) => (typeof command === 'string' ? fillIn(command) : command.map(fillIn)));
  const context = file.build?.context ?? file.context ?? '.';
  return {
    image: file.image && fillIn(file.image),
    build: dockerfile ? { dockerfile, context, args: filled(file.build?.args), target: file.build?.target } : undefined,
    env: filled({ ...file.containerEnv, ...file.remoteEnv }),
    user: file.remoteUser ?? file.containerUser,
    workdir: file.workspaceFolder && workdir,
    commands,
    warnings: [...warnings],
  };
}

function parseJsonc(text: string, path: string): unknown {
  const errors: ParseError[] = [];
  let json: unknown;
  try {
    json = parse(text, errors, { allowTrailingComma: true });
  } catch (error) {
    throw badInput('bad-devcontainer', `${path} is nested too deeply. Check its brackets.`, error);
  }
  if (!errors[0]) return json;
  const line = text.slice(0, errors[0].offset).split('\n').length;
  throw badInput(
    'bad-devcontainer',
    `${path} has a fault at line ${line} (${printParseErrorCode(errors[0].error)}). Correct it.`,
  );
}
