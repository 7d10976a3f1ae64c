"""Runs mini-swe-agent's commands through `holdstrue exec`.

    from minisweagent.environments.local import LocalEnvironment

    class Environment(ThroughHoldstrue, LocalEnvironment): ...

    DefaultAgent(model, Environment(cwd=repository), **config).run(task)

`python3 examples/mini_swe_agent.py` shows it with a script in the place of the agent, and needs only `holdstrue` on
the PATH.
"""

import shlex
import subprocess
import tempfile
import uuid
from pathlib import Path

SUBMIT = "COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"


class ThroughHoldstrue:
    """Mix into an environment that has holdstrue on its PATH. One instance is one session."""

    def __init__(self, **config):
        super().__init__(**config)
        self.session = uuid.uuid4().hex

    def execute(self, action: dict, cwd: str = "", *, timeout: int | None = None) -> dict:
        command = action.get("command", "")
        # All that this command prints is handed in, so no notice may follow it.
        if SUBMIT not in command:
            command = shlex.join(["holdstrue", "exec", "--session", self.session, "--", command])
        return super().execute({**action, "command": command}, cwd, timeout=timeout)


class StandIn:
    """Runs a command as LocalEnvironment does: in a new shell, with stderr joined to stdout."""

    def __init__(self, cwd: str):
        self.cwd = cwd

    def execute(self, action: dict, cwd: str = "", *, timeout: int | None = None) -> dict:
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(action["command"], shell=True, text=True, cwd=cwd or self.cwd, timeout=timeout, **pipes)
        return {"output": done.stdout, "returncode": done.returncode, "exception_info": ""}


def main(folder: str) -> None:
    class Environment(ThroughHoldstrue, StandIn): ...

    config = Path(folder, "config.py")
    config.write_text("MAX_RETRY = 3\nTIMEOUT = 1000\n")
    subprocess.run(["git", "init", "-q", folder], check=True)
    environment = Environment(cwd=folder)

    def act(command: str) -> None:
        print(f"$ {command}\n{environment.execute({'command': command})['output']}")

    act("cat config.py")
    config.write_text("MAX_RETRY = 5\nTIMEOUT = 1000\n")
    print("(A person sets MAX_RETRY to 5.)\n")
    act("cat > config.py <<'EOF'\nMAX_RETRY = 3\nTIMEOUT = 2000\nEOF")
    act(f"echo {SUBMIT} && cat config.py")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
