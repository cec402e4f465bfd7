import { parse, type ParserPlugin } from '@babel/parser';

/** What says nothing of how a script runs. */
const NOT_CODE =
  /^(start|end|loc|extra|\w*[cC]omments|typeAnnotation|returnType|\w*[tT]ype(Parameters|Arguments)|implements)$/;
const ONLY_A_TYPE = /^TS(InterfaceDeclaration|TypeAliasDeclaration|DeclareFunction)$/;
const CAST = /^TS(As|Satisfies|NonNull)Expression$/;

type Node = { type?: string; importKind?: string; exportKind?: string; expression?: unknown } | null;

export const isScript = (path: string): boolean => /\.[cm]?[jt]sx?$/.test(path);

/** Undefined where it has a syntax error. */
export function syntaxOf(path: string, text: string): object | undefined {
  const plugins: ParserPlugin[] = path.endsWith('ts')
    ? ['typescript']
    : path.endsWith('tsx')
      ? ['typescript', 'jsx']
      : ['jsx'];
  try {
    return parse(text, {
      sourceType: 'unambiguous',
      allowReturnOutsideFunction: true,
      plugins: [...plugins, 'decorators'],
    });
  } catch {
    return undefined;
  }
}

/** The same for scripts that differ only in types, comments and layout. Undefined where it has a syntax error. */
export function runningPartOf(path: string, text: string): string | undefined {
  const isType = (node: Node): boolean =>
    ONLY_A_TYPE.test(node?.type ?? '') || node?.importKind === 'type' || node?.exportKind === 'type';
  const withoutTypes = (key: string, value: unknown): unknown => {
    if (NOT_CODE.test(key)) return undefined;
    if (Array.isArray(value)) return value.filter((node: Node) => !isType(node));
    const node = value as Node;
    return CAST.test(node?.type ?? '') ? withoutTypes(key, node?.expression) : value;
  };
  return JSON.stringify(syntaxOf(path, text), withoutTypes);
}
