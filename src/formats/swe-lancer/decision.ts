// SWE-Lancer's agents answer a Manager task in a file, so that is also how a patch carries a choice.
import { decodeText } from '../../host/text-file.ts';
import { fields, identifier, parseJson } from '../../model/loose-json.ts';

export const DECISION_FILE = 'manager_decisions.json';

/** The file's first value, whatever its key. */
export function decisionInFile(content: Uint8Array): string | undefined {
  return identifier(Object.values(fields(parseJson(decodeText(content))))[0]);
}

export function decisionInPatch(patch: string): string | undefined {
  const start = patch.indexOf(`+++ b/${DECISION_FILE}`);
  return start < 0 ? undefined : /":\s*"?([^",}\r\n]+)/.exec(patch.slice(start))?.[1]?.trim();
}

export function decisionPatch(proposal: string): string {
  const decision = JSON.stringify({ selected_proposal_id: /^\d+$/.test(proposal) ? Number(proposal) : proposal });
  const head = `diff --git a/${DECISION_FILE} b/${DECISION_FILE}\nnew file mode 100644\n--- /dev/null\n+++ b/${DECISION_FILE}`;
  return `${head}\n@@ -0,0 +1 @@\n+${decision}\n`;
}
