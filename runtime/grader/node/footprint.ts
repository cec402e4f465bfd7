// The runner loads each spec to list its tests, so a spec's top level may leave something in this process.
import { builtinModules } from 'node:module';
import { hasSelectorEngines } from './internals.ts';

type Properties = Map<PropertyKey, unknown>;

/** Playwright and its compiler each set this as they go. */
const STACKS = 'prepareStackTrace';

const isObject = (value: unknown): value is object => Object(value) === value;

/** A getter is not called, and counts as undefined. */
function propertiesOf(object: object): Properties {
  return new Map(
    Object.getOwnPropertyNames(object)
      .filter((name) => name !== STACKS)
      .map((name) => [name, Object.getOwnPropertyDescriptor(object, name)?.value]),
  );
}

/** The globals, Node's loaded modules, and the prototypes of those that are classes. */
function sharedObjects(): object[] {
  const loaded = (process as unknown as { moduleLoadList: string[] }).moduleLoadList;
  const modules = builtinModules.filter((name) => loaded.includes(`NativeModule ${name}`) && !name.startsWith('_'));
  const tops = [
    globalThis,
    process,
    ...propertiesOf(globalThis).values(),
    ...modules.map((name): unknown => require(name)),
  ];
  return tops.filter(isObject).flatMap((top) => [top, propertiesOf(top).get('prototype')].filter(isObject));
}

const listeners = (): string => String(process.eventNames().map((name) => [String(name), process.listenerCount(name)]));

/** Call it before a job. It gives the function that puts the variables back, and says whether all else is as it was. */
export function noteProcess(): () => boolean {
  const [env, heard] = [{ ...process.env }, listeners()];
  const before = new Map(sharedObjects().map((object) => [object, propertiesOf(object)]));
  // Node makes some values on first use.
  const isUnchanged = ([object, known]: [object, Properties]): boolean =>
    [...propertiesOf(object)].every(([name, value]) => known.has(name) && Object.is(known.get(name) ?? value, value));
  return () => {
    for (const name of Object.keys(process.env)) if (!(name in env)) delete process.env[name];
    Object.assign(process.env, env);
    const isQuiet = listeners() === heard && process.getActiveResourcesInfo().every((type) => type === 'PipeWrap');
    return isQuiet && [...before].every(isUnchanged) && !hasSelectorEngines();
  };
}
