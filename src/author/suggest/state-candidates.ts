import { byRole, byText } from '../locators.ts';
import { Anchors, LONGEST_TEXT, ownSelectors, start } from './anchors.ts';
import { quoted, type Candidate, type LivePage } from './candidate.ts';
import type { Difference } from './differences.ts';
import { descendants, type PageNode } from './page-tree.ts';

const FIELDS = /^(textbox|searchbox|spinbutton|slider|combobox)$/;
const COUNTED = /^(row|listitem|article|option|treeitem|tab|menuitem|link|button|img|checkbox|heading)$/;
const STATE_MATCHERS: Record<string, [matcher: string, on: string, off: string]> = {
  checked: ['toBeChecked', 'is checked', 'is not checked'],
  disabled: ['toBeDisabled', 'is disabled', 'is enabled'],
  active: ['toBeFocused', 'has the focus', 'does not have the focus'],
};

const called = ({ role, name, content }: PageNode): string =>
  `${role} ${name || content ? quoted(name || content) : ''}`.trim();

/** The part of a node that came or went which best stands for it. */
function telling(node: PageNode, other: PageNode): PageNode | undefined {
  const elsewhere = new Set(descendants(other).map(({ content }) => content));
  const leaves = descendants(node).filter(({ name, text, children }) => name || (text && children.length === 0));
  const fresh = leaves.filter(({ content }) => !elsewhere.has(content));
  return (
    fresh.find(({ content }) => /^\D*\p{L}\D*$/u.test(content)) ??
    fresh[0] ??
    leaves[0] ??
    (node.role === 'text' ? undefined : node)
  );
}

/** Turns differences in browser state into assertions. */
export class StateCandidates {
  private readonly anchors: Anchors;

  constructor(
    private readonly page: LivePage,
    private readonly counterpart: Map<PageNode, PageNode>,
  ) {
    this.anchors = new Anchors(page, counterpart);
  }

  async of(difference: Difference): Promise<Candidate[]> {
    const { before, after } = difference;
    switch (difference.kind) {
      case 'name':
        return this.wording(before, after, before.name, after.name);
      case 'text':
        return FIELDS.test(after.role)
          ? this.value(before, after)
          : this.wording(before, after, before.text, after.text);
      case 'state':
        return this.state(before, after, difference.state);
      case 'order':
        return this.order(after);
      case 'added':
        return [...(await this.shown(telling(difference.node, before))), ...(await this.count(difference))];
      case 'removed':
        return [...(await this.gone(telling(difference.node, after), after)), ...(await this.count(difference))];
    }
  }

  /** Something that the step before brought onto both pages, to wait for. */
  async shown(node: PageNode | undefined, score = 80): Promise<Candidate[]> {
    const selector = node && (await this.anchors.any(node));
    return selector
      ? [{ assertion: { selector, matcher: 'toBeVisible' }, summary: `${called(node)} is shown`, score }]
      : [];
  }

  private async wording(before: PageNode, after: PageNode, was: string, is: string): Promise<Candidate[]> {
    if (!is) return this.gone(before, after);
    const says = (selector: string, matcher: string, where: string, score: number): Candidate[] => [
      {
        assertion: { selector, matcher, args: [start(is)] },
        summary: `${where} says ${quoted(is)}, not ${quoted(was)}`,
        score,
      },
    ];
    // A name may come from a label or an attribute, and then it is not the element's text.
    const isText = after.text === is || (await this.page.count(byText(start(is)))).count > 0;
    const whole = is.length <= LONGEST_TEXT;
    const around = await this.anchors.around(after, 2);
    const distinct = around && is.length > 3 && !this.counterpart.get(around.node)?.content.includes(start(is));
    const own = isText && !(distinct && /^(cell|gridcell)$/.test(after.role)) && (await this.anchors.steady(after));
    // A page that says "2 / 30" contains "2 / 3".
    const endsInNumber = /^\d|\d$/.test(is) && after.role !== 'text' && after.content === is;
    const exact = whole && (was.includes(is) || is.length <= 3 || endsInNumber);
    if (own) return says(own, exact ? 'toHaveText' : 'toContainText', after.role, 92);
    if (isText && distinct)
      return says(
        around.selector,
        'toContainText',
        called({ ...around.node, content: around.node.children[0]?.content ?? '' }),
        90,
      );
    const visible = (await this.shown(after, 84)).map((found) => ({
      ...found,
      summary: `${called(after)} is shown, not ${quoted(was)}`,
    }));
    // Where the new words are elsewhere on the unfixed page, only the old ones tell the two apart.
    return [...visible, ...(await this.gone(before, after.parent ?? after, 55))];
  }

  private async value(before: PageNode, after: PageNode): Promise<Candidate[]> {
    const selector = (await this.anchors.steady(after)) ?? (await this.anchors.any(after));
    const summary = `${after.role} ${quoted(after.name)} holds ${quoted(after.text)}, not ${quoted(before.text)}`;
    return selector
      ? [{ assertion: { selector, matcher: 'toHaveValue', args: [after.text] }, summary, score: 90 }]
      : [];
  }

  private async state(before: PageNode, after: PageNode, state: string): Promise<Candidate[]> {
    const value = after.states[state];
    if (after.role === 'option' && after.parent) {
      const list = value && (await this.anchors.any(after.parent));
      const assertion = { selector: `${list as string} >> option:checked`, matcher: 'toHaveText', args: [after.name] };
      if (after.parent.role === 'combobox')
        return list ? [{ assertion, summary: `${called(after)} is selected`, score: 88 }] : [];
    }
    const selector = (await this.anchors.steady(after)) ?? (await this.anchors.any(after));
    if (!selector) return [];
    const [matcher, on, off] = STATE_MATCHERS[state] ?? [];
    if (matcher) {
      const assertion =
        state === 'disabled' && !value ? { selector, matcher: 'toBeEnabled' } : { selector, matcher, not: !value };
      return [
        {
          assertion,
          summary: `${called(after)} ${value ? on : off}`,
          score: state === 'active' ? (value ? 70 : 40) : 88,
        },
      ];
    }
    if (state === 'url') {
      const summary = `${called(after)} leads to ${String(value)}, not ${String(before.states.url)}`;
      return typeof value === 'string'
        ? [{ assertion: { selector, matcher: 'toHaveAttribute', args: ['href', value] }, summary, score: 75 }]
        : [];
    }
    const assertion = { selector, matcher: 'toHaveAttribute', args: [`aria-${state}`, 'true'], not: !value };
    return [{ assertion, summary: `${called(after)} is ${value ? '' : 'not '}${state}`, score: 80 }];
  }

  private async gone(node: PageNode | undefined, parent: PageNode, score = 72): Promise<Candidate[]> {
    if (!node) return [];
    const summary = `${called(node)} is not shown`;
    const inner = parent.children[0] ?? parent;
    const options = ownSelectors(node);
    for (const scope of ['', ...(await this.anchors.scopes(inner)).map((selector) => `${selector} >> `)]) {
      for (const selector of options.map((option) => scope + option)) {
        const { count } = await this.page.count(`${selector} >> visible=true`);
        if (count > 0) continue;
        const hiddenOnly = (await this.page.count(selector)).count > 0;
        return [
          {
            assertion: hiddenOnly
              ? { selector, matcher: 'toBeHidden' }
              : { selector, matcher: 'toHaveCount', args: [0] },
            summary,
            score,
          },
        ];
      }
    }
    // One of several that read the same has gone.
    const selector = options.at(-1) ?? '';
    const { count } = await this.page.count(selector);
    return [
      {
        assertion: { selector, matcher: 'toHaveCount', args: [count] },
        summary: `${called(node)} is shown ${count === 1 ? 'once' : `${count} times`}`,
        score: score - 8,
      },
    ];
  }

  private async items(parent: PageNode, role: string): Promise<string> {
    const [first] = parent.children;
    const scope = (await this.anchors.steady(parent)) ?? (first && (await this.anchors.scopes(first))[0]);
    return scope ? `${scope} >> ${byRole(role)}` : byRole(role);
  }

  private async count({ node, before, after }: Difference & { node: PageNode }): Promise<Candidate[]> {
    const [had = 0, has = 0] = [before, after].map(
      ({ children }) => children.filter(({ role }) => role === node.role).length,
    );
    if (!COUNTED.test(node.role) || had === has || Math.max(had, has) < 2) return [];
    const selector = await this.items(after, node.role);
    const { count } = await this.page.count(selector);
    const summary = `${count} of role ${node.role} are shown, not ${count + had - has}`;
    return [{ assertion: { selector, matcher: 'toHaveCount', args: [count] }, summary, score: 76 }];
  }

  private async order(after: PageNode): Promise<Candidate[]> {
    const [first] = after.children;
    if (!first) return [];
    const labels = after.children.slice(0, 8).map((child) => {
      const others = { ...after, children: after.children.filter((other) => other !== child), content: '' };
      return start((telling(child, others) ?? child).content);
    });
    const summary = `the order is ${labels.map(quoted).join(', ')}`;
    if (first.role !== 'text' && after.children.every(({ role }) => role === first.role))
      return [
        {
          assertion: { selector: await this.items(after, first.role), matcher: 'toContainText', args: [labels] },
          summary,
          score: 88,
        },
      ];
    const selector = labels.map((label) => `:text-is(${JSON.stringify(label)})`).join(', ');
    return [{ assertion: { selector, matcher: 'toContainText', args: [labels] }, summary, score: 70 }];
  }
}
