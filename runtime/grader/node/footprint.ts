// The runner loads each spec to list its tests, so a spec's top level may leave something in this process.
import { hasSelectorEngines } from './internals.ts';

function properties(): Map<string, unknown> {
  const entries = Object.entries({ globalThis, process }).flatMap(([owner, object]) =>
    Object.getOwnPropertyNames(object).map(
      (name) => [`${owner}.${name}`, Object.getOwnPropertyDescriptor(object, name)?.value] as const,
    ),
  );
  return new Map<string, unknown>(entries);
}

/** Call it before a job. It gives the function that puts the variables back, and says whether all else is as it was. */
export function noteProcess(): () => boolean {
  const [env, before] = [{ ...process.env }, properties()];
  return () => {
    for (const name of Object.keys(process.env)) if (!(name in env)) delete process.env[name];
    Object.assign(process.env, env);
    // Node makes some globals on first use.
    const isSame = ([name, value]: [string, unknown]): boolean =>
      before.has(name) && (before.get(name) === undefined || Object.is(before.get(name), value));
    return (
      [...properties()].every(isSame) &&
      process.getActiveResourcesInfo().every((type) => type === 'PipeWrap') &&
      !hasSelectorEngines()
    );
  };
}
