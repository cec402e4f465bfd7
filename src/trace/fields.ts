// A trace may hold anything, and has millions of values: each is checked as it is read, without a schema's cost.
import type { Box } from '../model/browser.ts';
import { fields, number } from '../model/loose-json.ts';

export interface Size {
  width: number;
  height: number;
}

export interface Point {
  x: number;
  y: number;
}

/** An empty text counts, as filling a field with nothing is an action. */
export function textOf(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}

export function pointOf(value: unknown): Point | undefined {
  const [x, y] = [number(fields(value).x), number(fields(value).y)];
  return x === undefined || y === undefined ? undefined : { x, y };
}

export function sizeOf(value: unknown): Size | undefined {
  const [width, height] = [number(fields(value).width), number(fields(value).height)];
  return width === undefined || height === undefined ? undefined : { width, height };
}

export function boxOf(value: unknown): Box | undefined {
  const [point, size] = [pointOf(value), sizeOf(value)];
  return point && size && { ...point, ...size };
}
