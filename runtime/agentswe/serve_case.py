"""Runs the server that an AgentSWE task has beside the delivery, from the task's own files.

    serve_case.py fixture start|ready             an application on the port that the case names
    serve_case.py sidecar start|ready|finish      a browser on the case's application, behind a control service
"""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

CASE, OUTPUT, RECORDS = (Path(os.environ["CASE_" + name]) for name in ("FOLDER", "OUTPUT", "RECORDS"))
CONTROL = RECORDS.with_name("control")
ENDED = RECORDS.with_name("ended")
TRUTH = Path("evaluator/fixtures/truth", CASE.name + ".json")


def serve(script, **options):
    words = [str(word) for name, path in options.items() for word in ("--" + name.replace("_", "-"), Path(path).resolve())]
    browser = {"CHROMIUM": os.environ["TASK_REPLAY_CHROMIUM"]} if "TASK_REPLAY_CHROMIUM" in os.environ else {}
    code = subprocess.call([sys.executable, script, *words], env={**os.environ, **browser})
    ENDED.touch()
    sys.exit(code)


def wait_until(holds):
    """Task Replay ends a wait that takes too long."""
    while not holds():
        if ENDED.exists():
            complaint = RECORDS / "infrastructure_error.json"
            sys.exit(complaint.read_text()[-1500:] if complaint.is_file() else "It ended.")
        time.sleep(0.05)


def fixture_start():
    serve("evaluator/fixtures/fixture_server.py", config=TRUTH, audit=RECORDS / "requests.jsonl")


def fixture_ready():
    port = json.loads(TRUTH.read_text())["port"]

    # A request would count against the delivery in the audit. A bare connection does not.
    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_until(listens)
    print(json.dumps({"port": port}))


def sidecar_start():
    serve(
        "environment/gui_sidecar.py",
        case_dir=CASE.parent,
        harness="evaluator/harness/run_case.py",
        browser_control="evaluator/harness/browser_control.py",
        evidence=RECORDS,
        control=CONTROL,
        candidate_output=OUTPUT,
    )


def sidecar_ready():
    wait_until((RECORDS / "ready.json").is_file)
    capability = json.loads((CONTROL / "gui-capability.json").read_text())
    print(json.dumps({"port": urlsplit(capability["url"]).port, "variables": {"GUI_CONTROL_TOKEN": capability["token"]}}))


def sidecar_finish():
    # Only a run that has passed Task Replay's own gates gets this far.
    request = {"request_id": "task-replay", "case_id": CASE.name}
    (CONTROL / "request.json").write_text(json.dumps(request))
    (CONTROL / "result.json").write_text(json.dumps({**request, "exit_code": 0, "timeout": False, "memory_violation": False}))
    (RECORDS / "finalize.request.json").write_text(json.dumps(request))
    wait_until((RECORDS / "finalized.json").is_file)


STEPS = {step.__name__: step for step in (fixture_start, fixture_ready, sidecar_start, sidecar_ready, sidecar_finish)}
STEPS["_".join(sys.argv[1:])]()
