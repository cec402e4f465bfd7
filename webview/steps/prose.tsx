import type { JSX } from 'preact';
import { showControls, withoutColours } from '../../src/model/ansi.ts';
import { fencedParts } from '../../src/model/transcript.ts';
import { Code } from './code.tsx';
import './text.css';

const MARKED_WORDS = /(`[^`\n]+`|(?<!\S)\*\*\w[^*\n]*\*\*)/;

function marked(piece: string): JSX.Element {
  return piece.startsWith('`') ? <code>{piece.slice(1, -1)}</code> : <strong>{piece.slice(2, -2)}</strong>;
}

/** Markdown stays as it was written, since prompts are full of tags. Only its code and bold words are set apart. */
export function ProseText({ text }: { text: string }): JSX.Element {
  return (
    <>
      {fencedParts(withoutColours(text)).map((part) =>
        part.language === undefined ? (
          <pre class="step-text prose">
            {showControls(part.text)
              .split(MARKED_WORDS)
              .map((piece, at) => (at % 2 === 0 ? piece : marked(piece)))}
          </pre>
        ) : (
          <Code {...part} />
        ),
      )}
    </>
  );
}
