import { MEASURES } from '../../../runtime/author/measures.ts';
import type { Look } from '../../../runtime/author/messages.ts';
import { quoted, type Candidate, type LivePage } from './candidate.ts';

const MOST = 6;
const LEAST_PIXELS = 4;
const EXACT_STYLE = 'Another right fix could use another value. The issue should give this one.';
const MEASURE_WORDS = {
  uncovered: 'is not covered by anything',
  unclipped: 'is wide enough for what is in it',
  withinWidth: "is within the screen's width",
};
const SIDES = {
  width: ['wider than', 'narrower than', '(e) => e.getBoundingClientRect().width'],
  height: ['taller than', 'shorter than', '(e) => e.getBoundingClientRect().height'],
  x: ['further right than', 'further left than', '(e) => e.getBoundingClientRect().x + scrollX'],
  y: ['lower than', 'higher than', '(e) => e.getBoundingClientRect().y + scrollY'],
} as const;

type Found = Omit<Candidate, 'assertion'> & { look: Look; assertion: Omit<Candidate['assertion'], 'selector'> };

type LookRuns = Record<'unfixed' | 'again' | 'fixed', Look[]>;

const byKey = (looks: Look[]): Map<string | undefined, Look> => new Map(looks.map((look) => [look.key, look]));

/** Differences in how the same elements are drawn. What an element only inherits from one around it is told of that one. */
function visualDifferences({ unfixed, again, fixed }: LookRuns, contentDiffers: boolean, issue: string): Found[] {
  const given = new Set(issue.match(/[\w-]+/g));
  const [first, second, solved] = [byKey(unfixed), byKey(again), byKey(fixed)];
  const change = <T>(key: string | undefined, read: (look: Look) => T): [T, T] | undefined => {
    const [a, b, c] = [first.get(key), second.get(key), solved.get(key)];
    return a && b && c && read(a) === read(b) && read(a) !== read(c) ? [read(a), read(c)] : undefined;
  };
  const found: Found[] = [];
  const boxes: (Found & { pixels: number })[] = [];
  const holdsOthers = new Set(fixed.map(({ parent }) => parent));
  for (const look of fixed.filter(({ key, label }) => first.get(key)?.label === label)) {
    const { key, parent } = look;
    for (const [name, words] of Object.entries(MEASURE_WORDS) as [keyof typeof MEASURES, string][]) {
      const read = ({ measures }: Look): boolean | undefined => measures[name];
      // Whether a container's middle is covered says little: what matters is the thing that a person wants to reach.
      const own = name === 'uncovered' ? !holdsOthers.has(key) : !change(parent, read);
      if (change(key, read)?.[1] && own)
        found.push({ look, summary: words, score: 68, assertion: { measure: MEASURES[name], matcher: 'toBeTruthy' } });
    }
    // A class is one fix's own choice, unless the issue asks for it by name.
    for (const name of new Set([...look.classes, ...(first.get(key)?.classes ?? [])])) {
      const [had] = (given.has(name) && change(key, ({ classes }) => classes.includes(name))) || [];
      const assertion = { matcher: 'toContainClass', args: [name], not: had };
      if (had !== undefined)
        found.push({ look, summary: `${had ? 'lacks' : 'has'} the class ${name}`, score: 66, assertion });
    }
    for (const name of Object.keys({ ...look.attributes, ...first.get(key)?.attributes })) {
      const [was, is] = change(key, ({ attributes }) => attributes[name]) ?? [];
      if (was === is) continue;
      const assertion = { matcher: 'toHaveAttribute', args: [name, is ?? was], not: is === undefined };
      const summary = `${is === undefined ? 'lacks' : 'has'} ${name}="${is ?? was}"`;
      found.push({ look, summary, score: given.has(name) ? 70 : 62, assertion });
    }
    for (const name of Object.keys(look.style)) {
      const read = ({ style }: Look): string | undefined => style[name];
      const [was, is] = change(key, read) ?? [];
      const followsColor =
        name === 'border-top-color' && (is === look.style.color || look.style['border-top-width'] === '0px');
      if (is && change(parent, read)?.[1] !== is && !followsColor)
        found.push({
          look,
          summary: `has ${name} ${is}, not ${was}`,
          score: 64,
          warning: EXACT_STYLE,
          assertion: { matcher: 'toHaveCSS', args: [name, is] },
        });
    }
    for (const [side, [more, less, measure]] of contentDiffers ? [] : Object.entries(SIDES)) {
      const read = ({ box }: Look): number => box[side as keyof typeof SIDES];
      const [[was, is] = [0, 0], [outerWas, outerIs] = [0, 0]] = [change(key, read), change(parent, read)];
      const pixels = Math.abs(is - was);
      const isSize = side === 'width' || side === 'height';
      // A container's height follows what is in it, and all else follows the container.
      const inner = side === 'height' && fixed.some((other) => other.parent === key && change(other.key, read));
      const carried = side !== 'height' && Math.abs(is - was - (outerIs - outerWas)) < LEAST_PIXELS;
      if (pixels < LEAST_PIXELS || inner || carried || /^html(\/body1)?$/.test(key)) continue;
      // Half way between the two leaves room for other fonts, and for other right fixes.
      const limit = Math.round((was + is) / 2);
      const assertion = { measure, matcher: is > was ? 'toBeGreaterThan' : 'toBeLessThan', args: [limit] };
      boxes.push({
        look,
        assertion,
        pixels,
        summary: `is ${is > was ? more : less} ${limit}px (${is}px, not ${was}px)`,
        score: isSize ? 58 : 50,
      });
    }
  }
  boxes.sort((a, b) => b.score - a.score || b.pixels - a.pixels);
  const once = [...new Map(found.toReversed().map((each) => [each.summary, each])).values()].reverse();
  return [...once.sort((a, b) => b.score - a.score).slice(0, MOST - 2), ...boxes.slice(0, 2)];
}

/** Boxes are left out when the content differs, since other words move everything. */
export async function visualCandidates(
  page: LivePage,
  runs: LookRuns,
  contentDiffers: boolean,
  issue: string,
): Promise<Candidate[]> {
  const candidates: Candidate[] = [];
  for (const { look, assertion, summary, ...rest } of visualDifferences(runs, contentDiffers, issue)) {
    const { generated, hooks } = await page.selectorsOf({ look: look.key });
    const hook = hooks[0] && (await page.count(hooks[0], { look: look.key })).hit ? hooks[0] : undefined;
    const byPosition = /nth=|nth-child|has-text=/.test(generated ?? 'nth=');
    // A container's text is all that is in it, which says more than its class does.
    const byOtherClass = assertion.matcher === 'toContainClass' && hook !== `.${String(assertion.args?.[0])}`;
    const selector = look.key === 'html' ? 'html' : ((byPosition || byOtherClass) && hook) || generated;
    const [tag = '', ...words] = look.label.split(' ');
    const name = look.key === 'html' ? 'the page' : `${tag} ${words.length > 0 ? quoted(words.join(' ')) : ''}`.trim();
    if (selector) candidates.push({ ...rest, assertion: { ...assertion, selector }, summary: `${name} ${summary}` });
  }
  return candidates;
}
