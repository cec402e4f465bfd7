import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { readListedFile } from '../shared/small-file.ts';
import { messageOf } from '../../model/errors.ts';
import type { TaskInfo } from '../../model/task.ts';
import type { TaskFormat } from '../task-format.ts';
import { list, string } from '../../model/loose-json.ts';
import { readConfig, type Config } from './config.ts';
import { whyUnsupported } from './refusals.ts';

const HARBOR = 'harbor';
const TITLE_LENGTH = 120;

export const harborFormat: TaskFormat = {
  name: HARBOR,

  async list({ path, entries = [] }) {
    const isTask =
      entries.includes('task.toml') &&
      ['instruction.md', 'steps', 'environment'].some((name) => entries.includes(name));
    if (!isTask) return undefined;
    try {
      return { tasks: [(await readTask(path)).info], problems: [] };
    } catch (error) {
      return { tasks: [], problems: [{ path, message: messageOf(error) }] };
    }
  },

  async load({ path }) {
    const { info, config, instruction } = await readTask(path);
    return (await import('./task.ts')).harborTask(info, config, instruction);
  },
};

async function readTask(folder: string): Promise<{ info: TaskInfo; config: Config; instruction: string }> {
  const config = await readConfig(folder);
  const instruction = await instructionOf(folder, config);
  const id = config.task?.name.trim() || basename(folder);
  const [firstLine = ''] = (config.task?.description?.trim() || instruction).replace(/^#+\s*/, '').split(/[\r\n]/, 1);
  const { difficulty, category, tags } = config.metadata;
  const labels = [difficulty, category, ...list(tags), ...(config.task?.keywords ?? [])].flatMap(
    (tag) => string(tag) ?? [],
  );
  const info: TaskInfo = {
    id,
    title: firstLine.length > TITLE_LENGTH ? `${firstLine.slice(0, TITLE_LENGTH - 1)}…` : firstLine || id,
    kind: 'fix',
    format: HARBOR,
    path: folder,
    tags: labels.length > 0 ? [...new Set(labels)] : undefined,
    unsupported: await whyUnsupported(folder, config),
  };
  return { info, config, instruction };
}

async function instructionOf(folder: string, { steps }: Config): Promise<string> {
  const folders = steps.length > 0 ? steps.map(({ name }) => join(folder, 'steps', basename(name))) : [folder];
  const files = folders.map((path) => join(path, 'instruction.md')).filter((path) => existsSync(path));
  const texts = await Promise.all(files.map((path) => readListedFile(path, 16 * 2 ** 20)));
  return texts.map(withoutCanary).join('\n\n---\n\n');
}

/** Authors start a file with a comment that marks it for removal from training data. */
function withoutCanary(text: string): string {
  const lines = text.split(/\r?\n/);
  const start = lines.findIndex((line) => !(/^\s*(#|<!--)/.test(line) && /canary/i.test(line)));
  return start < 0
    ? ''
    : lines
        .slice(start)
        .join('\n')
        .replace(/^\s*\n/, '');
}
