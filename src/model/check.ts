import { messageOf } from './errors.ts';

/** One finding of `doctor`. */
export interface Check {
  name: string;
  ok: boolean;
  /** What was found. */
  detail: string;
  /** What to do about it. Empty when it is ok. */
  fix: string;
  /** Tasks still run without it. */
  optional?: boolean;
}

/** What a task asks of the machine, told from its files alone. */
export interface TaskNeeds {
  /** The local sandbox cannot run it. */
  engine?: boolean;
  /** Images that it pulls by name. */
  images?: { name: string; platform?: string }[];
  /** Its grader uses pytest-playwright. */
  python?: boolean;
  memoryMb?: number;
  /** Whatever else its format can tell, such as a file or a variable that is missing. */
  checks?: Check[];
}

export function passed(name: string, detail: string): Check {
  return { name, ok: true, detail, fix: '' };
}

export function failed(name: string, detail: string, fix: string, { optional = false } = {}): Check {
  return { name, ok: false, detail, fix, ...(optional && { optional }) };
}

/** A check whose failure is an error's message, which already holds the way out. */
export async function tried(name: string, look: () => Promise<string>, { optional = false } = {}): Promise<Check> {
  try {
    return passed(name, await look());
  } catch (error) {
    return failed(name, '', messageOf(error), { optional });
  }
}

export function describeChecks(checks: Check[]): string {
  const width = Math.max(...checks.map(({ name }) => name.length));
  const lineOf = ({ name, ok, detail, fix, optional }: Check): string =>
    `${ok ? 'ok  ' : optional ? 'note' : 'FAIL'}  ${name.padEnd(width)}  ${`${detail} ${fix}`.trim()}`;
  return checks.map(lineOf).join('\n');
}
