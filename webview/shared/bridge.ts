import { render, type ComponentChild } from 'preact';
import { useCallback, useEffect, useState } from 'preact/hooks';
import type { BlobId } from '../../src/model/text.ts';
import { VIEW_READY, type ViewFailure, type ViewProtocol } from '../../src/model/view-protocol.ts';
import './base.css';

interface Editor {
  postMessage(message: unknown): void;
  getState(): Record<string, unknown> | undefined;
  setState(state: Record<string, unknown>): void;
}
declare const acquireVsCodeApi: () => Editor;

let acquired: Editor | undefined;
const editor = (): Editor => (acquired ??= acquireVsCodeApi());
const keep = (name: string, value: unknown): void => editor().setState({ ...editor().getState(), [name]: value });

let failure: string | undefined;
let onFailure: ((failure: string | undefined) => void) | undefined;

export interface Bridge<ToView, FromView> {
  post(this: void, message: FromView): void;
  /** Returns a function that stops listening. Messages that came before the first listener are given to it. */
  listen(this: void, listener: (message: ToView) => void): () => void;
}

/** The webview's end of a WebviewHost. Call it once. */
export function connect<ToView, FromView>(protocol: ViewProtocol<ToView, FromView>): Bridge<ToView, FromView> {
  const listeners = new Set<(message: ToView) => void>();
  const early: ToView[] = [];
  window.addEventListener('message', (event) => {
    // A frame inside the view, such as a recorded page, has another origin.
    if (event.origin !== window.origin) return;
    failure = (event.data as Partial<ViewFailure> | null)?.viewFailure;
    onFailure?.(failure);
    if (failure !== undefined) return;
    const message = protocol.toView.parse(event.data);
    if (listeners.size === 0) early.push(message);
    for (const listener of listeners) listener(message);
  });
  keep('key', document.body.dataset.key);
  editor().postMessage(VIEW_READY);
  return {
    post: (message) => editor().postMessage(message),
    listen(listener) {
      listeners.add(listener);
      for (const message of early.splice(0)) listener(message);
      return () => listeners.delete(listener);
    },
  };
}

/** Folds the extension's messages into a state. `reduce` must be the same function at each render. */
export function useMessages<ToView, State>(
  bridge: Pick<Bridge<ToView, never>, 'listen'>,
  reduce: (state: State, message: ToView) => State,
  initial: State,
): State {
  const [state, setState] = useState(initial);
  useEffect(() => bridge.listen((message) => setState((before) => reduce(before, message))), [bridge, reduce]);
  return state;
}

/** Why the extension has nothing to show, and how to ask it again. */
export function useFailure(): [failure: string | undefined, retry: () => void] {
  const [shown, show] = useState(failure);
  useEffect(() => {
    show(failure);
    onFailure = show;
    return () => (onFailure = undefined);
  }, []);
  const retry = (): void => {
    show((failure = undefined));
    editor().postMessage(VIEW_READY);
  };
  return [shown, retry];
}

/** Like useState, for a JSON value that outlives hiding the view and reloading the window. */
export function useKeptState<T>(name: string, initial: T): [T, (value: T) => void] {
  const [, redraw] = useState<unknown>();
  const set = useCallback(
    (value: T) => {
      keep(`kept:${name}`, value);
      redraw({});
    },
    [name],
  );
  return [(editor().getState()?.[`kept:${name}`] as T | undefined) ?? initial, set];
}

/** The address of an image in the store. */
export function blobUrl(id: BlobId): string {
  const hash = id.slice('sha256-'.length);
  return `${document.body.dataset.blobs}/${hash.slice(0, 2)}/${hash.slice(2)}`;
}

export function mount(view: ComponentChild): void {
  render(view, document.getElementById('root') ?? document.body);
}
