import type { VNode } from 'preact';
import { PatchView } from '../steps/diff.tsx';

const HUNK_BODY = /(?<=^@@.*\n)(?:(?!--- .*\n\+\+\+ )[-+ \\].*(?:\n|$))+/gm;

/** Each hunk loses the indentation that all its lines share, since a pane is narrow. */
export function Patch({ patch }: { patch: string }): VNode {
  return <PatchView patch={patch.replace(HUNK_BODY, dedented)} />;
}

function dedented(hunk: string): string {
  const indents = hunk.match(/(?<=^[-+ ])[ \t]*(?=\S)/gm) ?? [];
  const least = indents.reduce((shortest, { length }) => Math.min(shortest, length), indents[0]?.length ?? 0);
  return hunk.replace(new RegExp(`(?<=^[-+ ])[ \\t]{0,${least}}`, 'gm'), '');
}
