import type { Step } from '../../model/step.ts';
import { isFields, type Fields } from '../../model/loose-json.ts';
import { readJsonLines, type JsonLine } from './lines.ts';
import type { Source } from './source.ts';
import type { ReadContext } from './trajectory-format.ts';
import type { Transcript } from './transcript.ts';

/** Reads a log of one attempt, a record at a time. */
export interface LogReader {
  readonly transcript: Transcript;
  /** Says whether it knew the record. One that it did not is kept raw. */
  take(record: Fields): boolean;
  /** Steps from other files, which come after the records taken so far. */
  detour?(isEnd: boolean): AsyncIterable<Step> | undefined;
}

/** The first records of a log, whether it was saved as lines or as one array. */
export function firstRecords(source: Source): Fields[] {
  return Array.isArray(source.document) ? source.document.slice(0, 200).filter(isFields) : source.records;
}

export async function* streamSteps(source: Source, reader: LogReader, context: ReadContext): AsyncGenerator<Step> {
  const batches: AsyncIterable<JsonLine[]> | JsonLine[][] = Array.isArray(source.document)
    ? [source.document.map((value: unknown, index) => ({ number: index + 1, text: '', value }))]
    : readJsonLines(source.path, context);
  for await (const lines of batches) {
    let characters = 0;
    for (const { text, value } of lines) {
      characters += text.length;
      if (!isFields(value) || !reader.take(value)) reader.transcript.raw(text || value);
      const detour = reader.detour?.(false);
      if (detour) for await (const step of detour) reader.transcript.add(step);
    }
    for (const step of reader.transcript.settled(characters)) yield step;
  }
  yield* reader.transcript.rest();
  yield* reader.detour?.(true) ?? [];
}
