import Anser from 'anser';

export interface AnsiSpan {
  text: string;
  /** One of the terminal's sixteen colours, such as `red` or `bright-blue`, or `rgb(…)`. */
  color?: string;
  background?: string;
  decorations: string[];
}

// oxlint-disable no-control-regex
const COLOUR_SEQUENCES = /\u001b\[[\d;]{0,64}m/g;
const AROUND_COLOURS = new RegExp(`(${COLOUR_SEQUENCES.source})`);
/** Control characters but for tab and newline, and those that turn the direction of text around. */
const INVISIBLE = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

/** Gives each control character a shape, so that nothing is hidden and nothing acts. */
export function showControls(text: string): string {
  return text.replace(/\r{1,2}(\n|$)/g, '$1').replace(INVISIBLE, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : `<U+${code.toString(16).toUpperCase().padStart(4, '0')}>`;
  });
}

export function withoutColours(text: string): string {
  return text.replace(COLOUR_SEQUENCES, '');
}

/**
 * Colours and weight become styles. Every other escape shows as text. The function that this gives takes the parts of
 * one text in order, and carries the style from each to the next.
 */
export function ansiReader(): (part: string) => AnsiSpan[] {
  const terminal = new Anser();
  let style: Omit<AnsiSpan, 'text'> = { decorations: [] };
  return (part) => {
    const spans: AnsiSpan[] = [];
    for (const [at, piece] of part.split(AROUND_COLOURS).entries()) {
      if (at % 2) style = styleAfter(terminal, piece);
      else if (piece) spans.push({ ...style, text: showControls(piece) });
    }
    return spans;
  };
}

function styleAfter(terminal: Anser, sequence: string): Omit<AnsiSpan, 'text'> {
  // The parser keeps the style between calls, and is given no text: so it can drop none.
  const style = terminal.ansiToJson(`${sequence}.`, { use_classes: true }).at(-1);
  return {
    color: colourOf(style?.fg, style?.fg_truecolor),
    background: colourOf(style?.bg, style?.bg_truecolor),
    decorations: (style?.decorations ?? []).filter((name) => name !== 'hidden' && name !== 'blink'),
  };
}

function colourOf(name: string | undefined, trueColour: string | undefined): string | undefined {
  if (!name) return undefined;
  if (name === 'ansi-truecolor') return `rgb(${trueColour})`;
  if (!name.startsWith('ansi-palette-')) return name.slice('ansi-'.length);
  const index = Number(name.slice('ansi-palette-'.length));
  if (index >= 232) return `rgb(${`${8 + (index - 232) * 10} `.repeat(3).trim()})`;
  const level = (place: number): number => [0, 95, 135, 175, 215, 255][Math.floor((index - 16) / place) % 6] ?? 0;
  return `rgb(${level(36)} ${level(6)} ${level(1)})`;
}
