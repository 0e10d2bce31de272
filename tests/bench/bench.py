"""The tools under comparison, their inputs, and the table of results."""

import contextlib
import os
import shlex
import signal
import statistics
import tempfile
import time
from pathlib import Path
from typing import Callable, Iterator, Optional, Sequence

from harness.instance import Instance
from harness.project import Project
from harness.system import RELOADER, tool

WATCHEXEC = tool("bin/watchexec")

# Each on its defaults, told only to restart a program, and where need be that .py files count.
TOOLS: dict[str, Callable[[Sequence[str]], list[str]]] = {
    "reloader": lambda command: [RELOADER, "run", "--", *command],
    "watchexec": lambda command: [WATCHEXEC, "-r", "--", *command],
    "watchfiles": lambda command: [tool("bin/watchfiles"), shlex.join(command), "."],
    "nodemon": lambda command: [tool("node_modules/.bin/nodemon"), "-e", "py", "--exec", shlex.join(command)],
    "entr": lambda command: ["bash", "-c", 'exec entr -nr "$@" < <(find . -type f)', "entr", *command],
}

misses: list[str] = []


def report(measure: str, figures: dict[str, float], unit: str, target: str = "", met: Optional[bool] = None) -> None:
    verdict = "" if met is None else f"{target}: {'met' if met else 'MISSED'}"
    cells = ", ".join(f"{name} {value:.{3 if value < 100 else 6}g}" for name, value in figures.items())
    print(f"| {measure} ({unit}) | {cells} | {verdict} |", flush=True)
    if met is False:
        misses.append(measure)


def best_peer(figures: dict[str, float]) -> float:
    return min(value for name, value in figures.items() if name != "reloader")


def median_ms(seconds: Sequence[float]) -> float:
    return round(statistics.median(seconds) * 1000, 3)


@contextlib.contextmanager
def scratch_project() -> Iterator[Project]:
    with tempfile.TemporaryDirectory(prefix="reloader-bench-") as scratch:
        project = Project(Path(scratch))
        project.environment["SHOW"] = "app.py"
        project.write("app.py", "0")
        yield project
        project.close()


@contextlib.contextmanager
def running(project: Project, argv: Sequence[str]) -> Iterator[Instance]:
    """Afterwards, kills whatever a peer has left of this project's processes."""
    instance = project.spawn(*argv)
    try:
        yield instance
    finally:
        for pid in project.survivors():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        instance.finish()


def grow_tree(top: Path, files: int, per_folder: int = 10) -> Path:
    """Returns the last file, which lies as deep as any."""
    for number in range(files // per_folder):
        folder = top.joinpath(*(f"pkg{number // 22**level % 22}" for level in (3, 2, 1, 0)))
        folder.mkdir(parents=True, exist_ok=True)
        for each in range(per_folder):
            (folder / f"module_{each}.py").write_bytes(b"pass\n")
    os.sync()
    return folder / f"module_{per_folder - 1}.py"


def cpu_seconds(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | 2)  # The clock that clock_getcpuclockid(3) gives.
