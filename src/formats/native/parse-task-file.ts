import { parse, printParseErrorCode, type ParseError } from 'jsonc-parser';
import * as z from 'zod';
import { badInput } from '../../model/errors.ts';
import { TASK_FORMAT_VERSION, TaskFile } from '../../model/task-file.ts';
import { brokenRules, type FieldFault } from './task-rules.ts';

export const TASK_FILE_LIMIT_BYTES = 2 ** 20;
const FAULTS_SHOWN = 5;

export function parseTaskFile(text: string, path: string): TaskFile {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    throw badInput('bad-task-file', `${path} is not valid JSON: ${syntaxFault(text)}`, error);
  }
  const { task, faults } = checkTaskFile(json);
  if (task && faults.length === 0) return task;
  throw faultyTask(path, faults);
}

export function faultyTask(path: string, faults: FieldFault[]): Error {
  const more = faults.length > FAULTS_SHOWN ? ` There are ${faults.length - FAULTS_SHOWN} more faults.` : '';
  return badInput('bad-task-file', `${path}: ${faults.slice(0, FAULTS_SHOWN).map(sentenceOf).join(' ')}${more}`);
}

export function sentenceOf({ field, message }: FieldFault): string {
  return field.length === 0 ? `The file ${message}` : `"${z.core.toDotPath(field).slice(0, 100)}" ${message}`;
}

/** `task` is there when the shape is right, even if a rule is broken. */
export function checkTaskFile(json: unknown): { task?: TaskFile; faults: FieldFault[] } {
  const version = (json as { formatVersion?: unknown } | null)?.formatVersion;
  if (typeof version === 'number' && version > TASK_FORMAT_VERSION) {
    const message = `is ${version}, and this Task Replay reads ${TASK_FORMAT_VERSION}. Update Task Replay.`;
    return { faults: [{ field: ['formatVersion'], message }] };
  }
  const parsed = TaskFile.safeParse(json, { reportInput: true });
  if (parsed.success) return { task: parsed.data, faults: brokenRules(parsed.data) };
  return { faults: parsed.error.issues.flatMap(faultsOf) };
}

function faultsOf(issue: z.core.$ZodIssue): FieldFault[] {
  const field = issue.path.map((key) => (typeof key === 'number' ? key : String(key)));
  const { schema, description } = schemaAt(field);
  if (issue.code === 'unrecognized_keys') {
    const known = schema instanceof z.ZodObject ? Object.keys(schema.shape).filter((key) => key !== '$schema') : [];
    return issue.keys.map((key) => {
      const meant = known.find((name) => lookAlike(name, key));
      const fix = meant ? `Did you mean "${meant}"?` : `Remove it, or use one of: ${known.join(', ')}.`;
      return { field: [...field, key], message: `is not a known field. ${fix}` };
    });
  }
  const hint = description ? ` Give ${description.charAt(0).toLowerCase()}${description.slice(1)}` : '';
  return [{ field, message: `${complaintOf(issue)}.${hint}` }];
}

const TYPE_NAMES: Record<string, string> = {
  string: 'text in quotes',
  number: 'a number with no quotes',
  int: 'a whole number',
  array: 'a list in [ ]',
  object: 'an object in { }',
  record: 'an object in { }',
};

function complaintOf(issue: z.core.$ZodIssue): string {
  if (issue.input === undefined) return 'is missing';
  switch (issue.code) {
    case 'invalid_type':
      return `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
    case 'invalid_value':
      return `must be ${issue.values.map((value) => JSON.stringify(value)).join(' or ')}`;
    case 'too_small':
      return issue.origin === 'string'
        ? 'is empty'
        : `must be ${issue.inclusive ? 'at least' : 'over'} ${issue.minimum}`;
    case 'too_big':
      return `must be at most ${issue.maximum}${issue.origin === 'string' ? ' characters' : ''}`;
    case 'invalid_format':
      return issue.format === 'starts_with' ? 'must start with "/"' : `must be a ${issue.format}`;
    default:
      return issue.message;
  }
}

function schemaAt(field: FieldFault['field']): { schema?: z.ZodType; description?: string } {
  let schema: z.ZodType | undefined = TaskFile;
  let description: string | undefined;
  for (const key of field) {
    if (schema instanceof z.ZodArray) schema = schema.element as z.ZodType;
    else schema = schema instanceof z.ZodObject ? (schema.shape[key] as z.ZodType | undefined) : undefined;
    if (schema instanceof z.ZodOptional) schema = schema.unwrap() as z.ZodType;
    description = schema?.description ?? description;
  }
  return { schema, description };
}

/** The same but for case and separators, or for one letter that is wrong, added, dropped or swapped with the next. */
function lookAlike(known: string, typed: string): boolean {
  const [a = '', b = ''] = [known, typed].map((name) => name.toLowerCase().replace(/[-_ ]/g, ''));
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const rest = (skipA: number, skipB: number): boolean => a.slice(at + skipA) === b.slice(at + skipB);
  return rest(1, 1) || rest(1, 0) || rest(0, 1) || (rest(2, 2) && a[at] === b[at + 1] && a[at + 1] === b[at]);
}

function syntaxFault(text: string): string {
  if (text.trim() === '') return 'it is empty. Start with {"formatVersion": 1}.';
  const errors: ParseError[] = [];
  try {
    parse(text, errors, { disallowComments: true });
  } catch {
    return 'it is nested too deeply. Check its brackets.';
  }
  const [first] = errors;
  const lines = text.slice(0, first?.offset).split('\n');
  const what = first ? printParseErrorCode(first.error).replace(/\B[A-Z]/g, ' $&') : 'unexpected text';
  const where = `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
  return `${what.toLowerCase()} at ${where}. Check the quotes and commas there; JSON has no comments or trailing commas.`;
}
