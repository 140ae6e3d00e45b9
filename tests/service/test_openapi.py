import subprocess
import sys

from tests.support.serving import wait_until

CHECKS = "not_a_server_error,status_code_conformance,response_schema_conformance"


def test_generated_requests_get_only_documented_answers(service, tmp_path):
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{service.url}/openapi.json"]
    options = ["--checks", CHECKS, "--phases", "examples,fuzzing", "--max-examples", "15"]
    ran = subprocess.run(
        [*command, *options, "--generation-deterministic", "--suppress-health-check", "all"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    wait_until(lambda: sum(line.get("route") == "/v1/wer" for line in service.log()) >= 15)
