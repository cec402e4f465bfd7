import { ownNodes, RECORDED, type DomElement, type FrameSnapshot } from './dom.ts';
import { fields, type Fields } from '../model/loose-json.ts';
import { textOf } from './fields.ts';
import type { Moment } from './recording.ts';

/** One length for all, so that a password's own does not show. */
export const MASK = '••••••••';
/** Shorter text is too common to hide wherever it appears. It is still hidden in its field. */
const SHORTEST_SECRET = 4;

function isPasswordField({ type, autocomplete }: Fields): boolean {
  return textOf(type)?.toLowerCase() === 'password' || /(current|new)-password/.test(textOf(autocomplete) ?? '');
}

export function isPassword({ tag, attributes }: DomElement): boolean {
  return tag === 'input' && isPasswordField(attributes);
}

/** The values of the password fields that changed in this snapshot. */
function passwordsIn(snapshot: FrameSnapshot): string[] {
  return ownNodes(snapshot).flatMap((node) => {
    const attributes = Array.isArray(node) && node[0] === 'INPUT' ? fields(node[1]) : undefined;
    return (attributes && isPasswordField(attributes) && textOf(attributes[RECORDED.value])) || [];
  });
}

export function passwordsAt(moment: Moment | undefined): string[] {
  return [...(moment?.frames.values() ?? [])].flatMap(passwordsIn);
}

/** Everything that was typed into a password field. */
export class Passwords {
  private readonly values: Set<string>;
  private readonly spellings: string[];

  /** With `everywhere`, they are hidden in all text, and not only as a field's value. */
  constructor(values: string[], everywhere: boolean) {
    this.values = new Set(values.filter(Boolean));
    const sorted = everywhere ? [...this.values].sort() : [];
    // Typing key by key leaves every prefix, and only the whole is a secret.
    const whole = sorted.filter((value, n) => value.length >= SHORTEST_SECRET && sorted[n + 1]?.slice(0, -1) !== value);
    const inForm = (value: string): string => new URLSearchParams({ v: value }).toString().slice(2);
    const inUrl = (value: string): string => encodeURIComponent(Buffer.from(value).toString());
    const spellings = whole.flatMap((value) => [
      value,
      JSON.stringify(value).slice(1, -1),
      inForm(value),
      inUrl(value),
    ]);
    this.spellings = [...new Set(spellings)].sort((a, b) => b.length - a.length);
  }

  inText(text: string): string {
    return this.spellings.reduce((masked, spelling) => masked.replaceAll(spelling, MASK), text);
  }

  /** For a field's value: a page may show a password by turning its field into a plain one. */
  inField(value: string): string {
    return this.values.has(value) ? MASK : this.inText(value);
  }
}
