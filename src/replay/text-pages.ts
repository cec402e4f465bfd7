import { withoutColours } from '../model/ansi.ts';
import { patternOf } from '../model/step-search.ts';
import type { Step } from '../model/step.ts';
import type { TextPage } from '../model/text-page.ts';
import type { BlobId } from '../model/text.ts';
import { PAGE_BYTES, type Blobs } from '../store/blobs.ts';

/** A search's pages share this much, so that a match across the end of one is whole in the next. */
const OVERLAP_BYTES = 4096;
const LEAD_BYTES = 2000;

async function* overlappingPages(blobs: Blobs, blob: BlobId): AsyncGenerator<TextPage> {
  for (let page = await blobs.page(blob); ; page = await blobs.page(blob, page.end - OVERLAP_BYTES)) {
    yield page;
    if (page.end >= page.size) return;
  }
}

/** All of a long text for a search, with one page in memory at a time. */
export async function* piecesOf(blobs: Blobs, blob: BlobId): AsyncGenerator<string> {
  for await (const { text } of overlappingPages(blobs, blob)) yield text;
}

/** A page of a long text. With no offset it is the first, or the first that holds `find`. */
export async function textPage(
  blobs: Blobs,
  blob: BlobId,
  { offset, find }: { offset?: number; find?: string },
): Promise<TextPage> {
  return blobs.page(blob, offset ?? (find ? await offsetOf(blobs, blob, patternOf(find)) : 0));
}

async function offsetOf(blobs: Blobs, blob: BlobId, pattern: RegExp): Promise<number> {
  for await (const { text, start } of overlappingPages(blobs, blob)) {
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
    const page = await blobs.page(text.blob).catch(() => undefined);
    if (page) pages[text.blob] = page;
  }
  return pages;
}
