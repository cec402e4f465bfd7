import { escapeHtml } from '../model/wording.ts';
import { RECORDED, type FrameSnapshot } from './dom.ts';
import type { InertElement, InertNode } from './inert-page.ts';
import type { Moment } from './recording.ts';

/** A second line of defence: an inert page has no script and no address left in it. */
export const PAGE_POLICY =
  "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; form-action 'none'";
const PAGE_LIMIT_CHARACTERS = 64 * 2 ** 20;
const VOID = /^(area|br|col|embed|hr|img|input|wbr)$/;
const ON_TOP = 'position:fixed;z-index:2147483647;';

/** Nothing in a style sheet may read as a tag, even inside an `svg`. A media query's `<` has to stay one. */
const escapeCss = (css: string): string =>
  css.replace(/<(?=width|height)/g, '< ').replace(/<(?=[a-z/!?])/gi, String.raw`\3c `);

/** Turns what Playwright recorded of an element's state into plain HTML. */
function plainAttributes({ tag, attributes }: InertElement): Record<string, string | undefined> {
  const plain: Record<string, string | undefined> = {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('__playwright')) continue;
    plain[name] = /href$/i.test(name) && /^(a|area)$/.test(tag) ? '#' : value;
  }
  if (tag === 'input') plain.value = attributes[RECORDED.value] ?? plain.value;
  for (const flag of ['checked', 'selected'] as const) {
    if (attributes[RECORDED[flag]]) plain[flag] = attributes[RECORDED[flag]] === 'true' ? '' : undefined;
  }
  if (attributes[RECORDED.dialog]) plain.open = '';
  if (attributes[RECORDED.dialog] === 'modal') plain.style = `${ON_TOP}inset:0;${plain.style ?? ''}`;
  if (attributes[RECORDED.popover]) plain.style = `${ON_TOP}display:block;${plain.style ?? ''}`;
  if (attributes[RECORDED.shadowRoot]) plain.shadowrootmode = 'open';
  return plain;
}

/** Without a script, only CSS can scroll a page to where it was. */
function scrollMark({ attributes }: InertElement): string {
  const top = Number(attributes[RECORDED.scrollTop]);
  return top > 0
    ? `<span style="position:absolute;top:${top}px;height:100vh;scroll-initial-target:nearest"></span>`
    : '';
}

/** A page and its frames as one HTML document that has no script and needs no network. */
export async function pageHtml(
  moment: Moment,
  inert: (snapshot: FrameSnapshot) => Promise<InertElement | undefined>,
): Promise<string | undefined> {
  const pages = new Map<string, InertElement | undefined>();
  for (const [frameId, snapshot] of moment.frames) pages.set(frameId, await inert(snapshot));
  let room = PAGE_LIMIT_CHARACTERS;
  const counted = (text: string): string => ((room -= text.length) < 0 ? '' : text);

  const documentOf = (frameId: string): string | undefined => {
    const page = pages.get(frameId);
    // Each frame is shown once, so frames that name each other come to an end.
    pages.delete(frameId);
    if (!page) return undefined;
    const doctype = moment.frames.get(frameId)?.doctype ? '<!doctype html>' : '';
    // Links aim at a new window, which a sandboxed frame may not open.
    const head = `<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="${PAGE_POLICY}"><base target="_blank">`;
    return doctype + head + write(page) + scrollMark(page);
  };

  const write = (node: InertNode): string => {
    if (typeof node === 'string') return counted(escapeHtml(node));
    const plain = plainAttributes(node);
    if (node.frameId !== undefined) Object.assign(plain, { sandbox: '', srcdoc: documentOf(node.frameId) });
    const attributes = Object.entries(plain).map(([name, value]) =>
      value === undefined ? '' : counted(` ${name}="${escapeHtml(value)}"`),
    );
    const start = `<${node.tag}${attributes.join('')}>`;
    if (VOID.test(node.tag)) return start;
    // With scripts off, a canvas would show its fallback content.
    if (node.tag === 'canvas') return `${start}</canvas>`;
    const typed = node.tag === 'textarea' ? node.attributes[RECORDED.value] : undefined;
    const content =
      node.css === undefined
        ? (typed === undefined ? node.children : [typed]).map(write).join('')
        : counted(escapeCss(node.css));
    return `${start}${content}</${node.tag}>`;
  };

  return moment.main && documentOf(moment.main.frameId);
}
