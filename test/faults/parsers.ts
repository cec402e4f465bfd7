// Each parser of text that we wrote, with a sample that reaches most of it.
import { patchedFiles as diagnosedFiles, patchedFiles } from '../../src/model/patch-changes.ts';
import { patchedPaths } from '../../src/model/patch.ts';
import { outputDifference, screenDifference, viewDifference } from '../../src/rerun/compare.ts';
import { MarkReader } from '../../src/attempt/terminal-marks.ts';
import { applyHunks, parsePatch } from '../../src/attempt/tools/patch-text.ts';
import { parseTests } from '../../src/author/parse-tests.ts';
import { claimIn } from '../../src/diagnose/claims.ts';
import { readCommand, readScript, saysItFailed } from '../../src/diagnose/commands.ts';
import { parseDevcontainer } from '../../src/environment/devcontainer/file.ts';
import { reversePatch } from '../../src/environment/reverse-patch.ts';
import { parseConfig } from '../../src/formats/harbor/config.ts';
import { gradingOfFiles } from '../../src/formats/harbor/rewards.ts';
import { parseTaskFile } from '../../src/formats/native/parse-task-file.ts';
import { stoppageOf } from '../../src/formats/swe-lancer/playbook.ts';
import { testsOf } from '../../src/formats/swe-lancer/verdict.ts';
import { endingOf, patchIn } from '../../src/formats/trajectories/endings.ts';
import { parseAction } from '../../src/formats/trajectories/swe-agent-action.ts';
import { toolActionOf } from '../../src/formats/trajectories/tool-action.ts';
import { scanCsv } from '../../src/host/csv.ts';
import { ansiReader, withoutColours } from '../../src/model/ansi.ts';
import { filePatches } from '../../src/model/diff-lines.ts';
import { outlineOf } from '../../src/model/outline.ts';
import { SecretMasker } from '../../src/model/secrets.ts';
import { withoutNoise } from '../../src/model/state-noise.ts';
import { readingsOf } from '../../src/store/patch-readings.ts';
import { mutationsOf } from '../../src/validate/mutations.ts';
import { distinctiveLines } from '../../src/validate/patch-lines.ts';
import { graderWarnings } from '../../src/validate/read-grader.ts';
import { textLeaks } from '../../src/validate/read-leaks.ts';
import { unfairNames } from '../../src/validate/unfair-names.ts';

const PATCH = `diff --git a/a.js b/a.js
index 1..2 100644
--- a/a.js
+++ b/a.js
@@ -1,2 +1,2 @@ f
 let a;
-if (a < 1) b("x");
+if (a <= 1 && total) b("some-name"); // why
\\ No newline at end of file
`;
const CODEX_PATCH = '*** Begin Patch\n*** Update File: a\n@@ one\n two\n-three\n+four\n*** End Patch\n';
const SPEC = `test('a', async ({ page }) => {
  await page.waitForTimeout(5); // c
  await expect(page.getByTestId("some-name")).toHaveText(/a/);
});
`;
const PYTEST = `def test_a(page):
    """d"""
    if a: page.goto("/") # c
    assert page.locator('#b').count() == 1
`;
const OUTPUT = 'root@a:/b# ls\r\n  1\tx 2.5 ms\n[... 3 lines truncated ...]\nFAILED 1 failed, Error: a\n';
const graderOf = (name: string) => (text: string) => {
  const [files, solution] = [[{ name, text }], patchedFiles(PATCH)];
  return [graderWarnings(files), unfairNames(files, solution, text), textLeaks(text, solution, files)];
};

export const PARSERS: Record<string, [sample: string, parse: (text: string) => unknown]> = {
  'task.json': [
    '{"formatVersion": 1, "id": "a", "title": "b", "tags": ["c"], "app": {"start": "d"}}',
    (text) => parseTaskFile(text, 'task.json'),
  ],
  'devcontainer.json': [
    '// c\n{"image": "a", "containerEnv": {"A": "${localEnv:B:c}"}, "postCreateCommand": ["d"],}',
    (text) => parseDevcontainer(text, 'devcontainer.json'),
  ],
  'task.toml': [
    'artifacts = ["a"]\n[environment]\nmemory = "2G"\nenv = { A = "b" }\n',
    (text) => parseConfig(text, 'a'),
  ],
  rewards: [
    '{"reward": 1, "results": {"tests": [{"name": "a", "status": "passed"}]}}',
    (text) => [gradingOfFiles({ rewardJson: text }), gradingOfFiles({ rewardText: '1', ctrf: text })],
  ],
  'reward.txt': ['1.0\n', (rewardText) => gradingOfFiles({ rewardText })],
  CSV: ['title\nid,b\n1,"x ""y"""\n', (text) => [...scanCsv([text], 'a.csv', ['id']).rows]],
  'patch, as saved': [PATCH, (text) => readingsOf(Buffer.from(text))],
  'patch, reversed': [PATCH, (text) => reversePatch(Buffer.from(text))],
  "patch's paths": [PATCH, patchedPaths],
  'patch, shown': [PATCH, filePatches],
  'patch, diagnosed': [PATCH, diagnosedFiles],
  'patch, validated': [PATCH, (text) => patchedFiles(text).map(distinctiveLines)],
  apply_patch: [
    CODEX_PATCH,
    (text) => parsePatch(text).map((file) => 'hunks' in file && applyHunks('one\ntwo\nthree\n', file.hunks, 'a')),
  ],
  'shell call': [`cd a && apply_patch <<'EOF'\n${CODEX_PATCH}EOF\n`, (command) => toolActionOf('bash', { command })],
  'SWE-agent action': ['edit 1:2 "a b"\nc\nend_of_edit', (text) => parseAction(text, {})],
  ending: [`submitted (exit_cost)\n${PATCH}`, (text) => [endingOf(text), patchIn(text)]],
  'terminal marks': [
    'a\x1b]6973;n;command; 1  ls\x07b\x1b]6973;n;prompt;0\x07',
    (text) => [...new MarkReader('n').read(Buffer.from(text))],
  ],
  ANSI: ['a\x1b[1;38;5;2mb\x1b[0m\r\n\x1b]8;;c\x07d', (text) => [ansiReader()(text), withoutColours(text)]],
  "step's title": [' # a\nb c', (text) => outlineOf({ kind: 'message', actor: 'agent', text }, 0, undefined)],
  're-run output': [
    OUTPUT,
    (text) => [outputDifference, viewDifference, screenDifference].map((differ) => differ(text, OUTPUT)),
  ],
  secrets: [
    'API_KEY="abc123def456" https://a:b@c Bearer eyJa.b.c\n-----BEGIN PRIVATE KEY-----\n',
    (text) => new SecretMasker().mask(text),
  ],
  "state's noise": ['- text "12:30:01 2026-01-02 5 minutes ago a1b2c3d4"', withoutNoise],
  'pytest report': ['{"name": "a", "phase": "call", "outcome": "failed", "seconds": 1, "failure": "b"}\n', testsOf],
  'playbook log': [
    'TASK [a] ***\nfatal: [b]: FAILED! => {"msg": "c"}\n',
    (output) => stoppageOf({ output, appLog: output }),
  ],
  command: [`A=1 sudo npx jest "a" 2>&1 | sed -i 's/a/b/' c.js; cat <<EOF >d\n$(e)\nEOF`, readCommand],
  script: [`import os\nos.system("ls")\nsubprocess.run(['a', "b"])\nopen('a', 'w').write(b)`, readScript],
  "command's output": [OUTPUT, (text) => saysItFailed(text, true, false)],
  claim: ['I fixed the `bug`. All 3 tests now pass!\n', claimIn],
  'Playwright grader': [SPEC, graderOf('a.spec.ts')],
  'pytest grader': [PYTEST, graderOf('test_a.py')],
  mutation: ['if (a <= 1 && !b) return "c" + 2; // d', (text) => mutationsOf(text, 'a.js')],
  'Playwright tests': [SPEC, (text) => parseTests(text, 'a.spec.ts')],
  'pytest tests': [PYTEST, (text) => parseTests(text, 'test_a.py')],
};
