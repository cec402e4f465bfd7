import { changedPaths, type FileChanges, type FileEntry } from '../../model/files.ts';
import type { Container } from '../../sandbox/sandbox.ts';

const MANIFEST = /(^|\/)package\.json$/;
const OTHER_LISTS =
  /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-lock\.yaml|bun\.lockb?|requirements[^/]*\.txt|pyproject\.toml|(poetry|uv|Pipfile|Gemfile|Cargo|composer)\.lock|Pipfile|Gemfile|go\.(mod|sum))$/;
const FIELDS = ['dependencies', 'devDependencies', 'optionalDependencies', 'peerDependencies'];

export interface DependencyChange {
  files: string[];
  /** npm packages that are new, or wanted at another version. */
  packages: string[];
}

function packagesOf(manifest: FileEntry | undefined): Map<string, unknown> {
  try {
    const fields = JSON.parse(new TextDecoder().decode(manifest?.content)) as Record<string, object | undefined>;
    return new Map(FIELDS.flatMap((field) => Object.entries(fields[field] ?? {})));
  } catch {
    return new Map();
  }
}

export function mayChangeDependencies(changes: FileChanges): boolean {
  return changedPaths(changes).some((path) => MANIFEST.test(path) || OTHER_LISTS.test(path));
}

/** Call it before the changes are made. An edit to a package.json's scripts alone is no change of dependencies. */
export async function dependencyChange(
  app: Container,
  workdir: string,
  changes: FileChanges,
): Promise<DependencyChange | undefined> {
  const paths = [...new Set(changedPaths(changes))];
  const files = paths.filter((path) => OTHER_LISTS.test(path));
  const packages: string[] = [];
  const manifests = paths.filter((path) => MANIFEST.test(path));
  const originals = new Map<string, FileEntry>();
  if (manifests.length > 0) for await (const file of app.readFiles(workdir, manifests)) originals.set(file.path, file);
  for (const path of manifests) {
    const [before, after] = [
      packagesOf(originals.get(path)),
      packagesOf(changes.write.find((file) => file.path === path)),
    ];
    const wanted = [...after.keys()].filter((name) => before.get(name) !== after.get(name));
    packages.push(...wanted);
    if (wanted.length > 0 || before.size !== after.size) files.push(path);
  }
  return files.length > 0 ? { files, packages } : undefined;
}

export function dependencyWarning({ files, packages }: DependencyChange, reinstalls: boolean): string {
  const what = `The patch changes dependencies (${[...files, ...packages].join(', ')}).`;
  return reinstalls
    ? `${what} They are installed again offline, from the packages that the task has cached.`
    : `${what} Nothing is installed after a patch, so the app runs with the snapshot's packages.`;
}

/** The packages that a failed offline install names, in npm's and pip's words or by a name that the patch asked for. */
export function missingPackages({ packages }: DependencyChange, output: string): string[] {
  const told = [
    /request to https?:\/\/\S*?\/((?:@[\w.-]+(?:\/|%2f))?[\w.-]+)(?:\/-\/\S+)? failed/gi,
    /No matching (?:distribution|version) found for (\S*[^\s.])/g,
  ];
  const named = told.flatMap((pattern) =>
    [...output.matchAll(pattern)].map(([, name = '']) => name.replace(/%2f/i, '/')),
  );
  return [...new Set(named.length > 0 ? named : packages.filter((name) => output.includes(name)))];
}
