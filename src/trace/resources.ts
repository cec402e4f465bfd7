import type { FrameSnapshot } from './dom.ts';
import { kept } from './kept.ts';
import type { Recording, Request } from './recording.ts';

const ASSET_LIMIT_BYTES = 8 * 2 ** 20;
const SHEET_LIMIT_CHARACTERS = 32 * 2 ** 20;
const MAX_REDIRECTS = 5;
const MAX_IMPORTS = 100;
const NOTHING = 'data:,';

const ADDRESS = String.raw`url\(\s*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"'()]*))\s*\)`;
const REFERENCE = new RegExp(
  String.raw`/\*[^]*?(?:\*/|$)|@namespace[^;@]*;|@import\s*(?:${ADDRESS}|"([^"\n]*)"|'([^'\n]*)')([^;{}@]*);?|${ADDRESS}`,
  'gi',
);

/** Marks that stand in for what only a live page has. */
export const HOVERED = 'data-replay-hovered';
export const UNDEFINED = 'data-replay-undefined';

export function absolute(address: string, base: string): string | undefined {
  const url = URL.canParse(address, base) ? new URL(address, base) : URL.canParse(address) && new URL(address);
  return url ? url.href.replace(/#.*/s, '') : undefined;
}

/** The file with the rules that a script gave a linked style sheet, if one did. */
export function overrideFor(url: string | undefined, snapshot: FrameSnapshot): string | undefined {
  const override = snapshot.overrides.find((candidate) => candidate.url === url);
  const source = override?.back ? snapshot.history[snapshot.index - override.back] : snapshot;
  return source?.overrides.find((candidate) => candidate.url === url)?.file;
}

/** Wraps imported rules in the layer and conditions that their `@import` gave. */
function underConditions(css: string, conditions: string): string {
  const [, layer, name = '', supports, media = ''] =
    /^\s*(layer(?:\(([^)]*)\))?)?\s*(?:supports(\(.*\)))?(.*)$/s.exec(conditions) ?? [];
  const rules = [layer && `@layer ${name}`, supports && `@supports ${supports}`, media.trim() && `@media ${media}`];
  return rules.reduce<string>((inner, rule) => (rule ? `${rule}{${inner}}` : inner), css);
}

/** The style sheets, images and fonts that a recording holds, as text that needs no network. */
export class Resources {
  private readonly responses = new Map<string, Request[]>();
  private readonly dataUrls = new Map<string, Promise<string>>();
  private readonly sheets = new Map<string, Promise<string>>();

  constructor(private readonly recording: Recording) {
    for (const request of recording.requests.toSorted((a, b) => a.time - b.time)) {
      const usable = request.method === 'GET' && request.status !== 304 && (request.file ?? request.redirect);
      if (usable) kept(this.responses, request.url.replace(/#.*/s, ''), () => []).push(request);
    }
  }

  /** The last response before the snapshot, by choice to the same frame. */
  private responseFor(url: string | undefined, snapshot: FrameSnapshot, redirects = 0): Request | undefined {
    const all = this.responses.get(url ?? '') ?? [];
    const earlier = all.filter(({ time }) => time <= snapshot.time);
    const found = earlier.findLast(({ frameId }) => frameId === snapshot.frameId) ?? earlier.at(-1);
    if (!found?.redirect || redirects >= MAX_REDIRECTS) return found;
    return this.responseFor(absolute(found.redirect, found.url), snapshot, redirects + 1);
  }

  async dataUrl(address: string, base: string, snapshot: FrameSnapshot): Promise<string> {
    if (/^data:/i.test(address)) return address;
    const response = this.responseFor(absolute(address, base), snapshot);
    const file = response?.file;
    if (!file) return NOTHING;
    return kept(this.dataUrls, file, async () => {
      const bytes = await this.read(file);
      const mime = /^(image|font)\/[\w.+-]+$/.test(response.mime) ? response.mime : 'application/octet-stream';
      return bytes && bytes.length <= ASSET_LIMIT_BYTES ? `data:${mime};base64,${bytes.toString('base64')}` : NOTHING;
    });
  }

  /** A linked style sheet's rules. */
  private async linkedSheet(
    address: string,
    base: string,
    snapshot: FrameSnapshot,
    imports = { left: MAX_IMPORTS },
  ): Promise<string> {
    const url = absolute(address, base);
    const response = this.responseFor(url, snapshot);
    const file = overrideFor(url, snapshot) ?? ((response?.status ?? 0) < 400 ? response?.file : undefined);
    const css = file && (await this.read(file))?.toString().replace(/^\ufeff/, '');
    return css ? this.inline(css, response?.url ?? url ?? base, snapshot, imports) : '';
  }

  /** Like `linkedSheet` or `inline`, but worked out once for as long as the page has received nothing more. */
  sheet(source: { address: string } | { css: string }, base: string, snapshot: FrameSnapshot): Promise<string> {
    if ('css' in source && !/url\(|@import/i.test(source.css)) return Promise.resolve(withMarks(source.css));
    const assets = this.recording.requests.filter(
      ({ time, mime }) => time <= snapshot.time && /css|font|image|octet/.test(mime),
    );
    const changed = snapshot.overrides.map(({ url }) => overrideFor(url, snapshot));
    if ('css' in source) {
      const key = `${assets.length} ${changed.join()} ${base} {${source.css}`;
      return kept(this.sheets, key, () => this.inline(source.css, base, snapshot).then(withMarks));
    }
    const key = `${assets.length} ${changed.join()} ${absolute(source.address, base)}`;
    return kept(this.sheets, key, () => this.linkedSheet(source.address, base, snapshot).then(withMarks));
  }

  /** Replaces every `url()` and `@import` with what was recorded for it, or with nothing. */
  async inline(css: string, base: string, snapshot: FrameSnapshot, imports = { left: MAX_IMPORTS }): Promise<string> {
    if (this.sheets.size > 200) this.sheets.clear();
    let [result, position] = ['', 0];
    for (const match of css.matchAll(REFERENCE)) {
      const [whole] = match;
      const address = [1, 2, 3, 4, 5, 7, 8, 9].map((group) => match[group]).find(Boolean) ?? '';
      result += css.slice(position, match.index);
      position = match.index + whole.length;
      if (result.length > SHEET_LIMIT_CHARACTERS) continue;
      if (/^@import/i.test(whole)) {
        const imported = imports.left-- > 0 ? await this.linkedSheet(address, base, snapshot, imports) : '';
        result += underConditions(imported, match[6] ?? '');
      } else if (/^url/i.test(whole) && !/^(#|data:)/i.test(address)) {
        result += `url("${await this.dataUrl(address, base, snapshot)}")`;
      } else {
        result += whole;
      }
    }
    return result + css.slice(position);
  }

  private read(file: string): Promise<Buffer | undefined> {
    return this.recording.files.read(file).catch(() => undefined);
  }
}

function withMarks(css: string): string {
  return css.replace(/(?<!\\):(hover|defined)(?![\w-])/g, (_, state) =>
    state === 'hover' ? `:is(:hover,[${HOVERED}])` : `:not([${UNDEFINED}])`,
  );
}
