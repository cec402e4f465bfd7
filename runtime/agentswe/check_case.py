"""Runs an AgentSWE task's own tests/score_case.py on one case, and writes a gate or notes for the judge to $CASE_RESULT.

    check_case.py OPTION[=PATH] ...    the options that the task's test.sh gives it. Those with no path are filled in here
"""

import base64
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CASE, OUTPUT, RECORDS, EXHIBITS = (Path(os.environ["CASE_" + name]) for name in ("FOLDER", "OUTPUT", "RECORDS", "EXHIBITS"))
WORK = Path(tempfile.mkdtemp())
# Some validators run a delivery's output as another user.
WORK.chmod(0o755)
REASONS = ("fatal_reasons", "errors", "harness_errors", "candidate_provider_errors")
# The contract's own score is only the gate, as 100, and would sway the judge.
NOT_FOR_THE_JUDGE = ("score", "reward", "note")
# What the rubrics allow a case whose central feature does not work.
FEATURE_CEILING = 20
# Where AgentSWE's validators look for the programs of its trusted browser.
TOOLS = {"CHROMIUM": "TASK_REPLAY_CHROMIUM", "NODE": "TASK_REPLAY_NODE"}


def folder_digest(folder):
    """As AgentSWE's runner works it out, for the validators that check it."""
    digest = hashlib.sha256()
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    for name in sorted(files):
        digest.update(b"F")
        for piece in (name.encode(), files[name].read_bytes()):
            digest.update(len(piece).to_bytes(8, "big") + piece)
    return digest.hexdigest()


def behind_launcher(program):
    """Debian starts Chromium from a script. A validator that ends the script would wait for ever on the browser."""
    real = Path("/usr/lib/chromium", Path(program).name)
    return str(real) if real.is_file() else program


def saved(name, value):
    (WORK / name).write_text(json.dumps(value))
    return WORK / name


def usual_options():
    manifest = {
        "case_id": CASE.name,
        "case_digest": folder_digest(CASE),
        "evaluation_mode": "hidden" if os.environ["CASE_SET"] == "held-out" else "dev",
        "trusted_audit_dir": str(RECORDS),
    }
    # Only a run that has passed Task Replay's own gates gets this far.
    run = {
        "case_id": CASE.name,
        "candidate_exit_code": 0,
        "output_digest": folder_digest(OUTPUT),
        **dict.fromkeys(("timed_out", "credential_leak_detected"), False),
        **dict.fromkeys(("candidate_unchanged", "case_unchanged", "output_structure_valid"), True),
        **dict.fromkeys(("process_log_paths_valid", "evidence_path_valid"), True),
    }
    return {
        "cases-root": CASE.parent,
        "output-dir": OUTPUT,
        "harness-evidence": RECORDS,
        "manifest": saved("manifest.json", manifest),
        "run-evidence": saved("run.json", run),
        "verifier-dir": WORK,
    }


def score_case(options):
    usual = usual_options()
    command = [sys.executable, "tests/score_case.py"]
    for name, _, path in (option.partition("=") for option in options):
        if not path and name not in usual:
            sys.exit(f"The task's validator wants --{name}, which Task Replay does not know.")
        command += ["--" + name, str(Path(path).resolve() if path else usual[name])]
    tools = {theirs: behind_launcher(os.environ[ours]) for theirs, ours in TOOLS.items() if ours in os.environ}
    done = subprocess.run(command, env={**os.environ, **tools}, capture_output=True, text=True, errors="replace")
    if (WORK / "score_contract.json").is_file():
        return json.loads((WORK / "score_contract.json").read_text())
    said = [path.read_text(errors="replace") for path in (WORK / "harness.stdout.log", WORK / "infrastructure_error.json") if path.is_file()]
    sys.exit("\n".join(["The task's validator could not do its work.", *(text[-600:] for text in [*said, done.stderr])]))


def without_pictures(value):
    """Moves each picture in a report to the exhibits, and leaves its name."""
    if isinstance(value, list):
        return [without_pictures(item) for item in value]
    if not isinstance(value, dict):
        return value
    rest = {name: without_pictures(item) for name, item in value.items() if name != "base64"}
    if not isinstance(value.get("base64"), str):
        return rest
    picture = base64.b64decode(value["base64"])
    # The judge is given the outputs' own pictures anyway.
    if any(path.read_bytes() == picture for path in OUTPUT.glob("*.png")):
        return rest
    name = f"picture-{len(list(EXHIBITS.glob('picture-*'))) + 1:03}.png"
    (EXHIBITS / name).write_bytes(picture)
    return {**rest, "picture": name}


def show_renderings(report):
    """The slide and PDF tasks leave a folder with each page as text and as a picture."""
    folder = WORK / report.get("visual_evidence", {}).get("directory", "none")
    if not (folder / "evidence.json").is_file():
        return
    text = (folder / "evidence.json").read_text()
    # Each glyph's place and each file's hash would crowd out the words.
    evidence = json.loads(text, object_hook=lambda found: {name: item for name, item in found.items() if name not in ("lines", "files")})
    (EXHIBITS / "evidence.json").write_text(json.dumps(evidence, ensure_ascii=False), encoding="utf-8")
    # A source's page comes beside the page that was made from it.
    images = sorted(evidence.get("images", []), key=lambda image: image.get("page", image.get("slide", sys.maxsize)))
    for number, image in enumerate(images, 1):
        shutil.copyfile(folder / image["file"], EXHIBITS / f"{number:03}-{image.get('role')}-{Path(image['file']).name}")


def result_of(contract):
    valid = contract.get("validity_gate")
    if contract.get("evaluation_state") == "infrastructure_error" or not isinstance(valid, bool):
        sys.exit("The task's validator could not do its work. " + str(contract.get("infrastructure_errors", "")))
    if not valid:
        reasons = dict.fromkeys(str(why) for name in REASONS for why in contract.get(name, []))
        return {"gate": "no-output", "feedback": "\n".join(reasons)}
    show_renderings(contract.get("trusted_harness_result", {}))
    notes = without_pictures({name: value for name, value in contract.items() if name not in NOT_FOR_THE_JUDGE})
    if contract.get("hard_feature_valid") is not False:
        return {"notes": notes}
    return {"notes": notes, "ceiling": FEATURE_CEILING, "feedback": "\n".join(map(str, contract.get("hard_feature_errors", [])))}


Path(os.environ["CASE_RESULT"]).write_text(json.dumps(result_of(score_case(sys.argv[1:]))))
