// These import nothing, so the extension can use them as it activates, and a test runner as it starts.

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}

/** The first few, and how many more there are. */
export function someIds(ids: string[], shown = 5): string {
  return ids.slice(0, shown).join(', ') + (ids.length > shown ? ` and ${ids.length - shown} more` : '');
}

export function dollars(amount: number): string {
  const digits = Number.isInteger(amount) ? 0 : 2;
  return amount.toLocaleString('en-US', { style: 'currency', currency: 'USD', minimumFractionDigits: digits });
}

/** Without the notes on payment that SWE-Lancer's titles start with, which would fill a tab or a tree's row. */
export function shortTitle(title: string): string {
  const notes = /^(\s*\[[^\]]{0,120}\])+\s*/.exec(title)?.[0] ?? '';
  const kept = notes.replace(/\[[^\]]*\]\s*/g, (note) =>
    /\$\d|\b(hold|pay|paid|due|a?waiting)/i.test(note) ? '' : note,
  );
  return (kept + title.slice(notes.length)).trim() || title;
}

/** For an element's text, or an attribute in double quotes. */
export function escapeHtml(text: string): string {
  return text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Keeps both ends, where a command says what it does and how it ended. */
export function cutMiddle(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const half = Math.floor(maxLength / 2);
  const [start, end] = [text.slice(0, half), text.slice(text.length - half)];
  const cut = `\n[${text.length - 2 * half} characters cut]\n`;
  return start.replace(/[\ud800-\udbff]$/, '') + cut + end.replace(/^[\udc00-\udfff]/, '');
}

/** An action for a narrow row or caption, where the app's own address would push out all that tells it from the next. */
export function shortAction(description: string): string {
  return description.replace(/^go to https?:\/\/(localhost|127\.0\.0\.1)(:\d+)?\//, 'go to /');
}
