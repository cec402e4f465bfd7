import { badInput } from './errors.ts';

/** Foreign records are read leniently: a field of the wrong type counts as absent. */
export type Fields = Record<string, unknown>;

const NO_FIELDS: Fields = Object.freeze({});

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function fields(value: unknown): Fields {
  return isFields(value) ? value : NO_FIELDS;
}

export function list(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** An empty string counts as absent. */
export function string(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function number(value: unknown): number | undefined {
  return typeof value === 'number' && Number.isFinite(value) ? value : undefined;
}

/** An id, which one writer makes a number and another a string. */
export function identifier(value: unknown): string | undefined {
  return string(value) ?? number(value)?.toString();
}

export function at(value: unknown, ...path: string[]): unknown {
  for (const key of path) value = fields(value)[key];
  return value;
}

/** Python writes NaN and Infinity into JSON. They are read as null. */
export function parsePythonJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    if (!/NaN|Infinity/.test(text)) throw error;
    let inString = false;
    const mended = text.replace(/\\.|"|NaN|-?Infinity/g, (token) => {
      if (token === '"') inString = !inString;
      return inString || token === '"' || token.startsWith('\\') ? token : 'null';
    });
    return JSON.parse(mended);
  }
}

export function parseJson(text: string): unknown {
  // An exception costs a hundred times as much, and a log may have a million lines that are not JSON.
  if (!/^\s*([[{"\d-]|true|false|null|NaN|Infinity)/.test(text)) return undefined;
  try {
    return parsePythonJson(text);
  } catch {
    return undefined;
  }
}

/** An object that may have been written as JSON text. */
export function decodedFields(value: unknown): Fields {
  return fields(typeof value === 'string' ? parseJson(value) : value);
}

/** Text as it is, and anything else as JSON. */
export function asText(value: unknown): string {
  return typeof value === 'string' ? value : value === undefined || value === null ? '' : jsonText(value);
}

/** Node reads JSON of any depth, but writes only what its stack holds. */
export function jsonText(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch (error) {
    throw badInput('too-deep', 'A value in it is nested over a thousand levels deep. Remove that value.', error);
  }
}

/** Takes ISO text or epoch seconds. A time with no zone counts as UTC, so that it reads the same on every machine. */
export function isoTime(value: unknown): string | undefined {
  if (typeof value === 'string' && /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/.test(value)) return value;
  let milliseconds = NaN;
  if (typeof value === 'number') milliseconds = value < 1e11 ? value * 1000 : value;
  else if (typeof value === 'string' && /^\d{4}-\d\d-\d\d[T ]\d/.test(value)) {
    milliseconds = Date.parse(value.replace(' ', 'T') + (/(Z|[+-]\d\d:?\d\d)$/i.test(value) ? '' : 'Z'));
  }
  return milliseconds > 0 && milliseconds < 2.5e14 ? new Date(milliseconds).toISOString() : undefined;
}

export function millisecondsOf(seconds: unknown): number | undefined {
  const amount = number(seconds);
  return amount === undefined ? undefined : Math.round(amount * 1000);
}
