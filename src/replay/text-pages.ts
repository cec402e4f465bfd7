import { withoutColours } from '../model/ansi.ts';
import { patternOf } from '../model/step-search.ts';
import type { Step } from '../model/step.ts';
import type { TextPage } from '../model/text-page.ts';
import type { BlobId } from '../model/text.ts';
import { PAGE_BYTES, type Blobs } from '../store/blobs.ts';
import { sieveFor } from './text-sieve.ts';

/** A search's pages share this much, so that a match across the end of one is whole in the next. */
const OVERLAP_BYTES = 4096;
const LEAD_BYTES = 2000;
const HALF_LINE_CHARACTERS = 1000;

/** Goes through a long text with one page in memory at a time, and gives the pages that may hold the query. */
async function* likelyPages(blobs: Blobs, blob: BlobId, query: string): AsyncGenerator<TextPage> {
  const sieve = sieveFor(query);
  for (let offset = 0; ;) {
    const page = await blobs.page(blob, offset, sieve);
    if (page.text) yield page;
    if (page.end >= page.size) return;
    offset = page.end - OVERLAP_BYTES;
  }
}

export async function* piecesOf(blobs: Blobs, blob: BlobId, query = ''): AsyncGenerator<string> {
  for await (const { text } of likelyPages(blobs, blob, query)) yield text;
}

/** A page of a long text. With no offset it is the first, or the first that holds `find`. */
export async function textPage(
  blobs: Blobs,
  blob: BlobId,
  { offset, find }: { offset?: number; find?: string },
): Promise<TextPage> {
  return toLineEnd(await blobs.page(blob, offset ?? (find ? await offsetOf(blobs, blob, find) : 0)));
}

/** Leaves a short half line to the next page, so that no word or colour is cut in two. */
function toLineEnd(page: TextPage): TextPage {
  const { text, end, size } = page;
  const rest = text.slice(text.lastIndexOf('\n') + 1);
  // The length of a byte that is not UTF-8 is lost in decoding.
  if (end === size || rest.length > HALF_LINE_CHARACTERS || rest.includes('\ufffd')) return page;
  return { ...page, text: text.slice(0, text.length - rest.length), end: end - Buffer.byteLength(rest) };
}

async function offsetOf(blobs: Blobs, blob: BlobId, find: string): Promise<number> {
  const pattern = patternOf(find);
  for await (const { text, start } of likelyPages(blobs, blob, find)) {
    if (!pattern.test(withoutColours(text))) continue;
    // A match that a colour splits has no place in the coloured text, so its page starts where this one does.
    const found = start + Buffer.byteLength(text.slice(0, Math.max(0, text.search(pattern))));
    return found < PAGE_BYTES - OVERLAP_BYTES ? 0 : Math.max(start, found - LEAD_BYTES);
  }
  return 0;
}

/** The first page of each long text that a step shows at once. One that cannot be read says why when it is asked for. */
export async function firstPages(blobs: Blobs, step: Step): Promise<Record<BlobId, TextPage>> {
  const pages: Record<BlobId, TextPage> = {};
  for (const text of [step.text, step.reasoning, step.output]) {
    if (typeof text !== 'object') continue;
    const page = await textPage(blobs, text.blob, {}).catch(() => undefined);
    if (page) pages[text.blob] = page;
  }
  return pages;
}
