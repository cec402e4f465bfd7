// A Bloom filter of the runs of four bytes in some texts. It may say that a phrase is there when it is not, and never
// the other way round. It sees JSON and plain text alike, since it skips whatever JSON would escape.
import { patternOf } from '../model/step-search.ts';

const [FEWEST_BITS, MOST_BITS] = [9, 23];
/** A filter is halved while no more than this share of its bits would be set. */
const FULLEST = 0.4;
const [ESCAPE, BACKSLASH, QUOTE, SPACE] = [0x1b, 0x5c, 0x22, 0x20];
// oxlint-disable-next-line no-control-regex
const COLOURS = /(?:\u001b|\\u001b)\[[\d;]{0,64}m/g;
const COLOUR = new RegExp(`^${COLOURS.source}`);

/** Each byte in lower case, or 0 for one that ends a run. */
const FOLDED = Uint8Array.from({ length: 256 }, (_, byte) =>
  byte < SPACE || byte === QUOTE || byte === BACKSLASH ? 0 : byte >= 0x41 && byte <= 0x5a ? byte | 0x20 : byte,
);

const hashOfRun = (run: number): number => Math.imul(run, 0x9e3779b1) >>> (32 - MOST_BITS);

function addRuns(words: Int32Array, text: Buffer): void {
  const mask = words.length * 32 - 1;
  for (let at = 0, run = 0, before = 0, size = text.length; at < size; at++) {
    const byte = FOLDED[text[at]!]!;
    if (byte === 0) {
      const mayBeColour = text[at] === ESCAPE || (text[at] === BACKSLASH && text[at + 1] === 0x75);
      const colour = mayBeColour && COLOUR.exec(text.toString('latin1', at, at + 80));
      if (colour) {
        // The run goes on after a colour. Its letters count as well, since source code spells colours out.
        addRuns(words, text.subarray(at + 1, at + colour[0].length));
        at += colour[0].length - 1;
      } else run = before = 0;
      continue;
    }
    before = (before << 8) | (run >>> 24);
    run = (run << 8) | byte;
    if (run >>> 24 === 0) continue;
    const bit = hashOfRun(run) & mask;
    words[bit >>> 5]! |= 1 << bit;
    // A phrase of common words has only common runs, so eight bytes around each space count too.
    if (run >>> 24 !== SPACE || before >>> 24 === 0) continue;
    const pair = hashOfRun(Math.imul(before, 0x85ebca6b) ^ run) & mask;
    words[pair >>> 5]! |= 1 << pair;
  }
}

function shareSet(words: Int32Array): number {
  let count = 0;
  for (let word of words) for (; word !== 0; word &= word - 1) count++;
  return count / (words.length * 32);
}

/** `bytes` is about how long the texts are together. */
export function filterOf(texts: Iterable<Buffer>, bytes: number): Uint8Array {
  const bits = Math.min(MOST_BITS, Math.max(FEWEST_BITS, Math.ceil(Math.log2(bytes + 1)) + 1));
  let words = new Int32Array(2 ** bits / 32);
  for (const text of texts) addRuns(words, text);
  for (
    let empty = 1 - shareSet(words);
    words.length * 32 > 2 ** FEWEST_BITS && 1 - empty ** 2 <= FULLEST;
    empty **= 2
  ) {
    const half = words.length / 2;
    for (let at = 0; at < half; at++) words[at]! |= words[at + half]!;
    words = words.subarray(0, half);
  }
  return new Uint8Array(words.buffer, 0, words.byteLength);
}

/** The parts of some phrases whose bytes are the same wherever they stand, but for the case of ASCII letters. */
function piecesOf(phrases: string[]): Buffer[] {
  const hasNoCase = (letter: string): boolean => letter.toLowerCase() === letter.toUpperCase() && letter !== '\ufffd';
  return (
    phrases
      .join('\n')
      .replace(/[^ -~]/gu, (letter) => (letter > '~' && hasNoCase(letter) ? letter : '\n'))
      // The phrase may run on from a colour that is spelt out, where the filter's runs end.
      .replace(/(^|[\d;[])m/gim, '$&\n')
      .split(/["\\\n]/)
      .map((piece) => Buffer.from(piece))
  );
}

/** Stricter than a filter, and much quicker than parsing the texts. It too never says no to a phrase that is there. */
export function mayHoldAll(texts: Iterable<Buffer>, phrases: string[]): boolean {
  let missing = piecesOf(phrases).map((piece) => patternOf(piece.toString('latin1')));
  for (const bytes of texts) {
    const text = bytes.toString('latin1');
    const plain = text.replace(COLOURS, '');
    missing = missing.filter((piece) => !piece.test(text) && (plain === text || !piece.test(plain)));
    if (missing.length === 0) return true;
  }
  return false;
}

/** Gives the test of whether a filter's texts may hold all these phrases, in any letter case. An empty filter may hold anything. */
export function probeFor(phrases: string[]): (bytes: Uint8Array, start?: number, end?: number) => boolean {
  const words = new Int32Array(2 ** MOST_BITS / 32);
  for (const piece of piecesOf(phrases)) addRuns(words, piece);
  const hashes: number[] = [];
  for (let at = 0; at < words.length; at++)
    for (let word = words[at]!; word !== 0; word &= word - 1) hashes.push(at * 32 + 31 - Math.clz32(word & -word));
  return (bytes, start = 0, end = bytes.length) => {
    if (end === start) return true;
    for (const hash of hashes)
      if (!(bytes[start + ((hash >>> 3) & (end - start - 1))]! & (1 << (hash & 7)))) return false;
    return true;
  };
}
