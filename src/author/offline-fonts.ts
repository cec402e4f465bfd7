// Next.js downloads Google's fonts as it builds, and a build has no network. It takes ready answers from a file in their place.
import { shellWord } from './repository/codebase.ts';

const ANSWERS = '/tmp/offline-fonts.json';
const STYLE_SHEET = /https:\/\/fonts\.googleapis\.com\/css2\?[\w=&:;@,.+%-]*\w/g;

/** The build with an answer for each font that its log asks for. The pages then use their fallback fonts. */
export function withOfflineFonts(build: string, log: string): string | undefined {
  const addresses = new Set(log.match(STYLE_SHEET));
  if (addresses.size === 0 || build.includes(ANSWERS)) return undefined;
  const answers = JSON.stringify(Object.fromEntries([...addresses].map((address) => [address, '/* no font */'])));
  return `echo ${shellWord(answers)} > ${ANSWERS} && export NEXT_FONT_GOOGLE_MOCKED_RESPONSES=${ANSWERS} && ${build}`;
}
