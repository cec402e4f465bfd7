import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { showControls } from '../../src/model/ansi.ts';
import { shortAction } from '../../src/model/wording.ts';
import type { Box, BrowserAction } from '../../src/model/browser.ts';
import type { BlobId } from '../../src/model/text.ts';
import { ActionButton, Glyph } from './parts.tsx';
import { useLoaded, useSource } from './source.ts';
import { useSeen } from './use-seen.ts';

export function BlobImage({ blob, mediaType, alt }: { blob: BlobId; mediaType?: string; alt: string }): JSX.Element {
  const source = useSource();
  const { value, error } = useLoaded(() => source.imageUrl(blob, mediaType), [blob], { keep: true });
  if (error) return <span class="muted">The image cannot be shown: {error}</span>;
  return value ? (
    <img class="blob-image" src={value} alt={alt} />
  ) : (
    <span class="image-placeholder muted">{value === '' && 'No picture'}</span>
  );
}

interface ScreenshotProps {
  blob: BlobId;
  caption: string;
  target?: Box;
  viewport?: BrowserAction['viewport'];
}

/** A pane shows it at a quarter of its size, so a click or its button lays it over the whole view. */
export function Screenshot({ blob, caption, target, viewport }: ScreenshotProps): JSX.Element {
  const [large, setLarge] = useState(false);
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), [large]);
  const percent = (part: number, whole: number): string => `${(100 * part) / whole}%`;
  const picture = (): JSX.Element => (
    <div class="screenshot-frame" onClick={() => setLarge(!large)}>
      <BlobImage blob={blob} alt={`Screenshot: ${caption}`} />
      {target && viewport && (
        <span
          class="target-mark"
          role="img"
          aria-label="The target of the action"
          style={{
            left: percent(target.x, viewport.width),
            top: percent(target.y, viewport.height),
            width: percent(target.width, viewport.width),
            height: percent(target.height, viewport.height),
          }}
        />
      )}
    </div>
  );
  return (
    <figure class="screenshot">
      <figcaption>
        <span>{caption}</span>
        <ActionButton compact icon="zoom-in" label={`Enlarge: ${caption}`} onClick={() => setLarge(true)} />
      </figcaption>
      {picture()}
      {large && (
        <dialog ref={dialog} class="enlarged" aria-label={caption} onClose={() => setLarge(false)}>
          <p>
            <span>{caption}</span>
            <ActionButton compact icon="close" label="Close" onClick={() => dialog.current?.close()} />
          </p>
          {picture()}
        </dialog>
      )}
    </figure>
  );
}

interface FilmstripProps {
  actions: Pick<BrowserAction, 'description' | 'screenshot' | 'failure'>[];
  selected: number;
  onSelect: (index: number) => void;
  /** The number that the first action shows. */
  first?: number;
}

export function Filmstrip({ actions, selected, onSelect, first = 1 }: FilmstripProps): JSX.Element {
  const strip = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const [box, frame] = [strip.current, strip.current?.children[selected] as HTMLElement | undefined];
    if (!box || !frame) return;
    box.scrollTo({ left: frame.offsetLeft - (box.clientWidth - frame.offsetWidth) / 2 });
    if (box.contains(document.activeElement)) frame.focus({ preventScroll: true });
  }, [selected, actions.length]);
  const onKeyDown = (event: KeyboardEvent): void => {
    const next = { ArrowLeft: selected - 1, ArrowRight: selected + 1 }[event.key];
    if (next === undefined || !actions[next]) return;
    event.preventDefault();
    onSelect(next);
  };
  return (
    <div
      class="filmstrip"
      role="listbox"
      aria-label="Browser actions"
      aria-orientation="horizontal"
      ref={strip}
      onKeyDown={onKeyDown}
    >
      {actions.map((action, index) => (
        <div
          role="option"
          class="film-frame"
          aria-selected={index === selected}
          tabIndex={index === selected ? 0 : -1}
          title={action.description}
          onClick={() => onSelect(index)}
        >
          <Thumbnail blob={action.screenshot} />
          <span class="film-caption">
            {action.failure && <Glyph name="error" tone="fail" label="Failed" />}
            {index + first}. {showControls(shortAction(action.description))}
          </span>
        </div>
      ))}
    </div>
  );
}

/** Loads its picture once it comes into view. */
function Thumbnail({ blob }: { blob?: BlobId }): JSX.Element {
  const [box, seen] = useSeen();
  return (
    <span class="thumbnail" ref={box}>
      {seen && blob && <BlobImage blob={blob} alt="" />}
    </span>
  );
}
