import type { Figure } from './harness.ts';

/** How each figure grew from a small run to one of `scale` times the work. Both list the same figures, in one order. */
export function growth(small: Figure[], large: Figure[], scale: number): Figure[] {
  return large.map(({ name, measured, unit }, at) => {
    const before = small[at]?.measured ?? NaN;
    return {
      name: `growth with ${scale} times the work, ${name}`,
      measured: measured / before,
      unit: 'x',
      goal: { atMost: scale },
      detail: `${before.toFixed(0)} ${unit} to ${measured.toFixed(0)} ${unit}`,
    };
  });
}
