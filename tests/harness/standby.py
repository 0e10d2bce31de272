"""The standby of --warm, seen from outside."""

import time
from pathlib import Path

from harness.project import Project
from harness.system import eventually, processes_with


def await_standby(project: Project, generation: int) -> list[int]:
    """Its processes, once they have stopped using the processor."""

    def look() -> dict[int, str]:
        pids = set(project.survivors()) & set(processes_with(f"RELOADER_GENERATION={generation}"))
        try:
            return {pid: Path(f"/proc/{pid}/schedstat").read_text() for pid in pids}
        except OSError:
            return {}

    def parked() -> list[int]:
        before = look()
        time.sleep(0.15)
        return list(before) if look() == before else []

    return eventually(parked, "a standby to be parked")
