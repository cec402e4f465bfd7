import { RUBRIC } from './support.ts';

type Files = Record<string, string>;

/** A folder laid out as AgentSWE's, in our own words. */
export function agentSweFiles(id: string, family: string, more: object = {}, others: Files = {}): Files {
  const protocol = { case_timeout_sec: 60, dev_cases: ['dev_001'], heldout_cases: ['test_001'], max_dev_rounds: 4 };
  const registry = { id, family, title: id, runner: `${family}_v1`, roles: ['builder', 'judge'], protocol, ...more };
  const files = {
    'task.json': JSON.stringify(registry),
    'benchmark/input/02_interface.md': 'Second document.',
    'benchmark/input/01_goal.md': 'First document.',
    'benchmark/dev_cases/dev_001/input.md': 'Say one.',
    'benchmark/test_cases/test_001/input.md': 'Say HELD-OUT-MARKER.',
    'benchmark/evaluator/rubric.md': RUBRIC,
    ...others,
  };
  return Object.fromEntries(Object.entries(files).map(([path, text]) => [`tasks/${family}/${id}/${path}`, text]));
}

/** A test.sh that passes `options` too, and a score_case.py that takes exactly those and sets `contract` with `body`. */
export function validator(options: Files, body: string): Files {
  const all = { 'output-dir': '/logs/out', manifest: '/tests/m.json', 'run-evidence': '/logs/run.json', ...options };
  const passed = Object.entries({ ...all, 'verifier-dir': '/logs/verifier' });
  return {
    'adapter/task-template/tests/test.sh': `set -eu\n"$PYTHON" -I /tests/score_case.py \\\n${passed.map(([name, path]) => `  --${name} ${path}`).join(' \\\n')}\n`,
    'adapter/task-template/tests/score_case.py': `import argparse, json, pathlib, runpy
parser = argparse.ArgumentParser()
for name in ${JSON.stringify(passed.map(([name]) => name))}:
    parser.add_argument("--" + name, type=pathlib.Path, required=True)
given = parser.parse_args()
manifest, run = (json.loads(path.read_text()) for path in (given.manifest, given.run_evidence))
answer = (given.output_dir / "answer.md").read_text()
${body}
(given.verifier_dir / "score_contract.json").write_text(json.dumps(contract))
`,
  };
}

const SERVER = `import argparse, http.server, json, pathlib, threading, time
def given(*names):
    parser = argparse.ArgumentParser()
    for name in names:
        parser.add_argument("--" + name, type=pathlib.Path, required=True)
    return parser.parse_args()
def server(port, answer):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            text = answer(self).encode()
            self.send_response(200)
            self.end_headers()
            self.wfile.write(text)
    return http.server.HTTPServer(("127.0.0.1", port), Handler)
`;

/** An application on the port that the case's truth names, which writes down each request. */
export function fixtureLayout(port: number): Files {
  const truth = (word: string) => JSON.stringify({ port, word });
  return {
    'benchmark/evaluator/fixtures/truth/dev_001.json': truth('seen'),
    'benchmark/evaluator/fixtures/truth/test_001.json': truth('unseen'),
    'benchmark/evaluator/fixtures/fixture_server.py': `${SERVER}
options = given("config", "audit")
truth = json.loads(options.config.read_text())
def answer(request):
    with options.audit.open("a") as audit:
        audit.write(request.path)
    return truth["word"]
server(truth["port"], answer).serve_forever()
`,
    ...validator(
      {},
      `audit = pathlib.Path(manifest["trusted_audit_dir"], "requests.jsonl").read_text()
contract = {"validity_gate": False, "errors": [answer, audit]}`,
    ),
  };
}

/** A control service that gives out a token, and sums the run up when it is asked to. */
export const SIDECAR_LAYOUT: Files = {
  'benchmark/test_cases/test_001/input.md': 'Use [the board](assets/serve.py).',
  'benchmark/test_cases/test_001/assets/serve.py': '# The source of the application.',
  'adapter/task-template/environment/gui_sidecar.py': `${SERVER}
options = given("case-dir", "harness", "browser-control", "evidence", "control", "candidate-output")
[case] = options.case_dir.iterdir()
control = server(0, lambda request: case.name if request.headers["token"] == "sesame" else "refused")
threading.Thread(target=control.serve_forever, daemon=True).start()
options.control.mkdir()
(options.control / "gui-capability.json").write_text(json.dumps({"url": f"http://control:{control.server_port}", "token": "sesame"}))
(options.evidence / "ready.json").write_text("{}")
while not (options.evidence / "finalize.request.json").exists():
    time.sleep(0.02)
code = json.loads((options.control / "result.json").read_text())["exit_code"]
(options.evidence / "execution.json").write_text(f"exit {code}, {[path.name for path in options.candidate_output.iterdir()]}")
(options.evidence / "finalized.json").write_text("{}")
time.sleep(600)
`,
  ...validator(
    { 'harness-evidence': '/logs/evidence' },
    `contract = {"validity_gate": False, "fatal_reasons": [answer, (given.harness_evidence / "execution.json").read_text()]}`,
  ),
};

/** A delivery that writes the value of a Python expression to answer.md. */
export function answering(expression: string): string {
  const code = [
    'import os, pathlib, sys, urllib.request as web',
    'request = pathlib.Path(sys.argv[2])',
    'get = lambda url, **headers: web.build_opener(web.ProxyHandler({})).open(web.Request(url, headers=headers)).read().decode()',
    `pathlib.Path(sys.argv[4], "answer.md").write_text(${expression})`,
  ];
  return `--- /dev/null\n+++ b/run_agent.py\n@@ -0,0 +1,${code.length} @@\n${code.map((line) => `+${line}\n`).join('')}`;
}
