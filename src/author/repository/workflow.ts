// What a repository's GitHub workflow does before it runs its browser tests.
import { posix } from 'node:path';
import yaml from 'yaml';
import * as z from 'zod';
import type { Codebase } from '../commit-specs.ts';
import { inFolder, readManifest, textIn, upFrom } from './codebase.ts';
import { withPackagePrograms } from './starts.ts';

const Values = z.record(z.string(), z.unknown()).catch({});
const Defaults = z
  .object({ run: z.object({ 'working-directory': z.string() }) })
  .optional()
  .catch(undefined);
const Step = z.object({
  run: z.string().catch(''),
  'working-directory': z.string().optional(),
  with: Values,
  env: Values,
});
const Job = z.object({ steps: z.array(Step).catch([]), env: Values, defaults: Defaults, services: Values });
const Workflow = z.object({ jobs: z.record(z.string(), Job), env: Values, defaults: Defaults });

const RUNS_TESTS = /\bplaywright(@\S+)? test\b|\bpytest\b.*\b(e2e|playwright|browser)|\bpytest\b.*_e2e/;
const SCRIPT_CALL =
  /\b(?:npm|pnpm|yarn|bun|npx(?= turbo| nx))(?: (?:--filter|-F|--dir|-C|--cwd|--prefix|workspace|--workspace) \S+| -\S+| (?:run|exec|turbo|nx)(?= ))* (\w[\w:.-]*)/;
const TEST_SCRIPT = /^(?!.*(install|build|setup|seed|prepare)).*(e2e|integration|playwright.)/;
const INSTALLS = /^(npm|pnpm|yarn|bun)( (ci|i|install))?( --(?!global)\S+)*$/;
const LOCAL_PORT = /http[\w-]*:\/\/(?:localhost|127\.0\.0\.1):(\d+)/g;
/** What a job sets for its own machine. */
const RUNNER_VARIABLE = /^(CI|HOME|PATH|PLAYWRIGHT_\w+|DEBUG)$/;
const SHELL_BLOCK = /^\s*(if|for|while|case)\b|<<|\$GITHUB_/m;
const KINDS = [
  ['files', /^(cp|mv) (.*\.env|[\w./-]+ [\w./-]+$)|^mkdir /],
  ['other', /^(docker|sudo|echo|git|curl|cd)\b|\bwait-on\b|\bplaywright\S* install|\b(install|rebuild)\b/],
  ['data', /\b(migrate|seed|db[: ](push|deploy|setup|reset))\b/],
  ['edit', /^sed -i /],
  ['generate', /\b(generate|codegen)\b/],
  ['build', /\b(build|collectstatic)\b/],
] as const;

export interface Workflows {
  texts: string[];
  /** Where the codebase is in its repository, as "apps/web/". */
  prefix: string;
}

export interface TestJob {
  /** In order, each as it is run from the top of the codebase. */
  steps: { kind: (typeof KINDS)[number][0]; command: string }[];
  env: Record<string, string>;
  /** Of `node`, `python` and `go`. */
  versions: Record<string, string>;
  /** What the job, or the package's test script, starts in the background before the tests. */
  starts: string[];
  /** The ports of this machine that the tests' step and its env files name. */
  ports: number[];
  /** As GitHub writes them. */
  services: Record<string, unknown>;
  usesCompose: boolean;
  /** The package manager that it installs with. */
  manager?: string;
}

/** The job whose tests run in the folder, or else nearest above it. One that names another `config`, or other `specs`, is passed over. */
export async function testJobOf(
  code: Codebase,
  workflows: Workflows,
  folder: string,
  config = '',
  specs: string[] = [],
): Promise<TestJob | undefined> {
  const found = new Map<string, TestJob>();
  for (const text of workflows.texts) {
    const document = yaml.parseDocument(text);
    const { data: workflow } = Workflow.safeParse(document.errors.length > 0 ? {} : document.toJS());
    for (const job of Object.values(workflow?.jobs ?? {})) {
      const top = (job.defaults ?? workflow?.defaults)?.run['working-directory'] ?? '.';
      const folderOf = (given = top): string => posix.relative(`/${workflows.prefix}`, `/${given}`) || '.';
      const commands = await commandsOf(code, job, folderOf);
      const at = commands.findIndex(
        ({ isTests, text: command }) =>
          isTests && !namesOtherConfig(command, config) && !namesOtherSpecs(command, specs),
      );
      const tests = commands[at];
      if (tests && !found.has(tests.folder))
        found.set(
          tests.folder,
          await jobOf(code, { ...job, env: { ...workflow?.env, ...job.env } }, commands.slice(0, at), tests),
        );
    }
  }
  return upFrom(folder).flatMap((each) => found.get(each) ?? [])[0];
}

function namesOtherConfig(command: string, config: string): boolean {
  const named = /playwright test.* (?:--config|-c)[ =](\S+)/.exec(command)?.[1];
  return named !== undefined && posix.basename(named) !== posix.basename(config);
}

function namesOtherSpecs(command: string, specs: string[]): boolean {
  const words = /playwright test (.*)/.exec(command)?.[1]?.replace(/(^| )--?[\w-]+([ =][^-\s]\S*)?/g, '') ?? '';
  const named = words.split(' ').filter((word) => /^[\w.-]+\/[\w./-]*$/.test(word));
  const isNamed = (spec: string): boolean => named.some((path) => spec.includes(posix.normalize(path)));
  return named.length > 0 && specs.length > 0 && !specs.some(isNamed);
}

interface Command {
  text: string;
  folder: string;
  step: z.infer<typeof Step>;
  isTests?: boolean;
  inBackground?: boolean;
}

/** Those that run inside the codebase. A script that runs the tests is replaced by its parts. */
async function commandsOf(
  code: Codebase,
  job: z.infer<typeof Job>,
  folderOf: (given?: string) => string,
): Promise<Command[]> {
  const commands: Command[] = [];
  for (const step of job.steps) {
    let folder = folderOf(step['working-directory']);
    for (const text of commandsIn(step.run)) {
      if (text.startsWith('cd ')) folder = posix.join(folder, text.slice(3).trim()).replace(/\/$/, '');
      if (folder.startsWith('..')) continue;
      const { scripts = {} } = await readManifest(code, folder);
      const name = SCRIPT_CALL.exec(text)?.[1] ?? '';
      const parts = [scripts[`pre${name}`], scripts[name]]
        .filter((each) => typeof each === 'string')
        .flatMap(commandsIn);
      const place = { folder, step };
      if (text.endsWith(' &')) commands.push({ ...place, text: text.slice(0, -2), inBackground: true });
      else if (parts.some((part) => RUNS_TESTS.test(part)))
        commands.push(
          ...parts.map((part) => ({
            ...place,
            text: part,
            isTests: RUNS_TESTS.test(part),
            inBackground: !kindOf(part),
          })),
        );
      else commands.push({ ...place, text, isTests: RUNS_TESTS.test(text) || TEST_SCRIPT.test(name) });
    }
  }
  return commands;
}

async function jobOf(code: Codebase, job: z.infer<typeof Job>, before: Command[], tests: Command): Promise<TestJob> {
  const plain = before.filter(({ text, isTests }) => !isTests && !text.includes('${{'));
  const steps = stepsAmong(code, plain);
  const versions = job.steps
    .flatMap((step) => Object.entries(literals(step.with)))
    .flatMap(([name, value]) =>
      /^(node|python|go)-version$/.test(name) ? [[name.replace('-version', ''), value] as const] : [],
    );
  const envFiles = plain.flatMap(({ text, folder }) =>
    kindOf(text) === 'files' ? textIn(code, folder, text.split(' ')[1] ?? '') : [],
  );
  const said = [tests.step.run, ...(await Promise.all(envFiles))].join('\n').replace(/^\s*#.*/gm, '');
  return {
    // Where the tests run in a container, the steps before them prepared another machine.
    steps: tests.text.startsWith('docker') ? [] : steps,
    env: literals({ ...job.env, ...tests.step.env }),
    versions: Object.fromEntries(versions),
    starts: plain
      .filter(({ inBackground }) => inBackground)
      .map(({ text, folder }) => inFolder(folder, withPackagePrograms(text))),
    ports: [...new Set([...said.matchAll(LOCAL_PORT)].map(([, port]) => Number(port)))],
    services: job.services,
    manager: plain.flatMap(({ text }) => INSTALLS.exec(text)?.[1] ?? [])[0],
    usesCompose: job.steps.some(({ run }) => /docker[ -]compose|docker:up/.test(run)),
  };
}

function stepsAmong(code: Codebase, commands: Command[]): TestJob['steps'] {
  const steps: TestJob['steps'] = [];
  for (const { text, folder, step, inBackground } of commands) {
    if (inBackground || SHELL_BLOCK.test(step.run)) continue;
    const copied = /^(?:cp|mv) (?:-\S+ )*(\S+) /.exec(text)?.[1];
    if (copied && !text.includes('.env') && !code.paths.has(posix.join(folder, copied))) {
      // It is a build's output, or else something that only the job's machine has.
      if (steps.some(({ kind }) => kind === 'build') && !/^[/~$]/.test(copied))
        steps.push({ kind: 'build', command: inFolder(folder, text) });
      continue;
    }
    // The example stays, as it is a file of the snapshot.
    const [kind, command] = [kindOf(text), text.replace(/^mv /, 'cp ').replace(/^mkdir (?!-p)/, 'mkdir -p ')];
    if (kind) steps.push({ kind, command: inFolder(folder, command) });
  }
  return steps;
}

const kindOf = (command: string): TestJob['steps'][number]['kind'] | undefined =>
  KINDS.find(([, pattern]) => pattern.test(command))?.[0];

function commandsIn(script: string): string[] {
  return script
    .replaceAll(/\\\r?\n/g, ' ')
    .split(/\r?\n|&&/)
    .map((line) => line.replace(/(^|\s)#.*/, '').trim())
    .filter(Boolean);
}

/** Secrets and other expressions are GitHub's to fill in. */
export function literals(values: Record<string, unknown> = {}): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values)
      .map(([name, value]): [string, string] => [name, String(value)])
      .filter(([name, value]) => !value.includes('${{') && !RUNNER_VARIABLE.test(name)),
  );
}

export function stepsOf(job: TestJob | undefined, ...kinds: TestJob['steps'][number]['kind'][]): string[] {
  return (job?.steps ?? []).filter(({ kind }) => kinds.includes(kind)).map(({ command }) => command);
}
