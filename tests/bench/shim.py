"""What the preloaded library costs."""

import signal
import statistics
import time
from typing import Sequence

from bench.bench import cpu_seconds, report, running, scratch_project
from harness.project import Project
from harness.system import CHILD, PYTHON, RELOADER, SOURCE

JSON_RUN = [RELOADER, "run", "--log-format", "json"]
EXPRESS = "require('express')().listen(0, '127.0.0.1', () => process.exit())"
DJANGO = "import django.urls, site1.wsgi; django.urls.get_resolver().url_patterns"
FILES = """
    import os, sys, time
    mode, count = sys.argv[1], int(sys.argv[2])
    for folder in range(count // 500):
        os.makedirs(f"../data/{folder}", exist_ok=True)
        for number in range(500):
            open(f"../data/{folder}/{number}.txt", mode).close()
    print("done")
    time.sleep(600 if mode == "r" else 0)
"""


def compare(project: Project, what: str, command: str, rounds: int, most: float) -> None:
    """Runs `command` as a build, by turns with and without the library."""
    times: dict[str, list[float]] = {"without": [], "with": []}
    options: dict[str, list[str]] = {"without": ["--no-preload"], "with": []}
    # Arguments that differ keep the two from being taken for the same service.
    runs = {name: project.spawn(*JSON_RUN, *options[name], "--build", command, "--", CHILD, name) for name in times}
    for run in runs.values():
        run.event("started", deadline=300)
    for _ in range(rounds):
        for name, run in runs.items():
            run.send(signal.SIGUSR1)
            built = run.event("build_finished", deadline=300)
            assert built["ok"]
            times[name].append(built["ms"])
            run.event("started")
            time.sleep(0.05)
    for run in runs.values():
        run.stop()
    medians = {name: statistics.median(each) for name, each in times.items()}
    report(what, medians, "ms", f"{most}x at most", medians["with"] <= most * medians["without"])


def many_inputs(project: Project, count: int) -> None:
    command: Sequence[str] = [PYTHON, "files.py", "r", str(count)]
    times: dict[str, list[float]] = {"bare": [], "reloader": []}
    for _ in range(5):
        began = time.monotonic()
        with running(project, command) as run:
            run.line("done")
            times["bare"].append(time.monotonic() - began)
        began = time.monotonic()
        with running(project, [*JSON_RUN, "--ready", "log:done", "--", *command]) as run:
            run.event("ready")
            times["reloader"].append(time.monotonic() - began)
            if len(times["reloader"]) == 5:
                assert len(project.ls()) > count
                time.sleep(5)
                before = cpu_seconds(run.pid)
                time.sleep(10)
                idle = (cpu_seconds(run.pid) - before) * 10
    medians = {name: statistics.median(each) for name, each in times.items()}
    report(
        f"{count:,} inputs, launch to ready", medians, "s", "within 1.5x", medians["reloader"] <= 1.5 * medians["bare"]
    )
    report("the same, idle", {"reloader": idle}, "% of a core", "under 0.5", idle < 0.5)


def shim() -> None:
    with scratch_project() as project:
        project.environment["NODE_PATH"] = "/usr/share/nodejs"
        project.sh(f"{PYTHON} -m django startproject site1 .")
        compare(project, "a boot of Django", f'{PYTHON} -c "{DJANGO}"', 41, 1.03)
        compare(project, "a boot of Express", f'node -e "{EXPRESS}"', 41, 1.03)
        compare(
            project,
            "a C++ build",
            f"c++ -std=c++20 -I {SOURCE} -c {SOURCE}/watcher/rules/glob.cpp -o /dev/null",
            21,
            1.03,
        )
    with scratch_project() as project:
        project.write("files.py", FILES)
        compare(project, "a build that writes 250,000 files", f"{PYTHON} files.py w 250000", 3, 1.5)
        for count in (10_000, 100_000):
            many_inputs(project, count)
