import { createHash } from 'node:crypto';
import { createServer, type AddressInfo } from 'node:net';
import { expect, test } from 'vitest';
import { resolveTask } from '../../src/formats/tasks.ts';
import { folderWith } from '../support/files.ts';
import { agentSweFiles, answering, fixtureLayout, SIDECAR_LAYOUT, validator } from './agentswe.ts';
import { graded, judgement, PNG, shownToJudge, withModels } from './support.ts';

async function grade(layout: Record<string, string>, expression = 'request.read_text()') {
  const { server, context } = await withModels([judgement([6, 1])], { images: true });
  const task = await resolveTask(await folderWith(agentSweFiles('made', 'creation', {}, layout)));
  return { ...(await graded(context, task, answering(expression))), server };
}

test("a harness that is renamed when it is staged gates a case, checks digests, and takes the judge's notes", async () => {
  const { grading, cases, server } = await grade({
    'benchmark/evaluator/validate_case.py': 'WANTED = "MARKER"',
    ...validator(
      { 'cases-root': '/active-case', harness: '/tests/evaluate_case.py' },
      `valid = runpy.run_path(str(given.harness))["WANTED"] in answer
contract = {"validity_gate": valid, "score": 100, "errors": ["too short"], "digests": [manifest["case_digest"], run["output_digest"]]}`,
    ),
  });
  expect(cases.dev_001).toMatchObject({ set: 'visible', score: 0, gate: 'no-output', feedback: 'too short' });
  expect(grading).toMatchObject({ verdict: 'pass', scores: { visible: 0, heldOut: 70 } });
  const sized = (text: string) => '\0'.repeat(7) + String.fromCharCode(text.length) + text;
  const digest = (name: string) =>
    createHash('sha256')
      .update(`F${sized(name)}${sized('Say HELD-OUT-MARKER.')}`)
      .digest('hex');
  expect(JSON.parse(shownToJudge(server).data.notes)).toEqual({
    validity_gate: true,
    errors: ['too short'],
    digests: [digest('input.md'), digest('answer.md')],
  });
});

test('what a folder of validators rendered reaches the judge as text and pictures, and a broken feature caps the score', async () => {
  const { cases, server } = await grade({
    'benchmark/evaluator/picture.txt': PNG,
    ...validator(
      { 'validators-dir': '/tests/validators' },
      `import base64
picture = (given.validators_dir / "picture.txt").read_text()
pages = given.verifier_dir / "pages"
pages.mkdir()
(pages / "p.png").write_bytes(base64.b64decode(picture))
(pages / "evidence.json").write_text(json.dumps({"text": "Page one", "lines": [1], "images": [{"role": "page", "file": "p.png"}]}))
found = {"visual_evidence": {"directory": "pages"}, "shot": {"base64": picture}}
contract = {"validity_gate": True, "hard_feature_valid": False, "hard_feature_errors": ["No viewer."], "trusted_harness_result": found}`,
    ),
  });
  expect(cases.test_001).toMatchObject({ score: 20, feedback: 'No viewer.\nThe automatic checks cap it at 20.' });
  const { data, labels } = shownToJudge(server);
  expect(labels).toEqual([{ check: '001-page-p.png' }, { check: 'picture-001.png' }]);
  expect(JSON.parse(data.notes).trusted_harness_result.shot).toEqual({ picture: 'picture-001.png' });
  expect(data.checks).toContainEqual({
    path: 'evidence.json',
    text: expect.stringMatching(/^\{"text": "Page one", "images"/),
  });
});

test("each case has its own fixture on the case's port, and the validator reads its audit", async () => {
  const probe = createServer();
  await new Promise<void>((resolve) => probe.listen(0, '127.0.0.1', resolve));
  const { port } = probe.address() as AddressInfo;
  await new Promise((resolve) => probe.close(resolve));
  const { cases } = await grade(fixtureLayout(port), `get("http://127.0.0.1:${port}/word")`);
  expect([cases.dev_001!.feedback, cases.test_001!.feedback]).toEqual(['seen\n/word', 'unseen\n/word']);
});

test("a sidecar's control service is all that the delivery gets of the application", async () => {
  const { cases } = await grade(
    SIDECAR_LAYOUT,
    `str([get(url := os.environ["GUI_CONTROL_URL"], token=os.environ["GUI_CONTROL_TOKEN"]), os.listdir(request.parent), url in request.read_text()])`,
  );
  expect(cases.test_001!.feedback).toBe("['test_001', ['input.md'], True]\nexit 0, ['answer.md']");
});
