"""Large trees: arming, memory, idling and polling."""

import signal
import time
from pathlib import Path
from typing import Optional, Sequence

from bench.bench import TOOLS, WATCHEXEC, best_peer, cpu_seconds, grow_tree, median_ms, report, running, scratch_project
from bench.restarts import time_saves
from harness.instance import Instance
from harness.project import Project
from harness.system import BUILD, CHILD, RELOADER, memory_kib

POLLING = [RELOADER, "run", "--poll", "--", CHILD]


def restart_after_edit(project: Project, argv: Sequence[str], deep: Path, delay: float) -> Optional[float]:
    """The time from launch to the restart that one edit at `delay` causes, if it causes one."""
    began = time.monotonic()
    with running(project, argv) as run:
        time.sleep(max(0.0, began + delay - time.monotonic()))
        if not run.starts.items:
            return None
        deep.write_text(str(began))
        end = time.monotonic() + 3
        while len(run.starts.items) < 2 and time.monotonic() < end:
            time.sleep(0.01)
        return run.starts.items[1].time - began if len(run.starts.items) > 1 else None


def time_to_arm(project: Project, argv: Sequence[str], deep: Path) -> float:
    """Bisects for the earliest edit that counts."""
    early, late, found = 0.0, 4.0, []
    for _ in range(9):
        middle = (early + late) / 2
        result = restart_after_edit(project, argv, deep, middle)
        early, late = (middle, late) if result is None else (early, middle)
        found += [result] if result else []
    return round(min(found), 3)


def idle_percent(run: Instance, seconds: float) -> float:
    before = cpu_seconds(run.pid)
    time.sleep(seconds)
    return (cpu_seconds(run.pid) - before) / seconds * 100


def peak_mb(run: Instance) -> float:
    """For reloader, with what its keeper does not share."""
    total = memory_kib(run.pid)
    for child in Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split():
        if Path(f"/proc/{child}/comm").read_text() == "keeper\n":
            lines = Path(f"/proc/{child}/smaps_rollup").read_text().splitlines()
            total += sum(int(line.split()[1]) for line in lines if line.startswith("Private_Dirty"))
    return total / 1024


def tree() -> None:
    # entr needs a descriptor for each file, and nodemon a watch: neither is a rival at this size.
    tools = {name: TOOLS[name]([CHILD]) for name in ("reloader", "watchexec", "watchfiles")}
    with scratch_project() as project:
        deep = grow_tree(project.root, 100_000)
        armed = {name: time_to_arm(project, argv, deep) for name, argv in tools.items()}
        report(
            "100,000 files, launch until a deep edit restarts",
            armed,
            "s",
            "2x below the best",
            2 * armed["reloader"] <= best_peer(armed),
        )
        memory, idle = {}, {}
        for name, argv in {"the one file": [str(BUILD / "dist/reloader"), "run", "--", CHILD], **tools}.items():
            with running(project, argv) as run:
                time.sleep(5)
                idle[name] = idle_percent(run, 20)
                memory[name] = peak_mb(run)
        least = min(memory["watchexec"], memory["watchfiles"])
        met = memory["reloader"] <= least and 1.5 * memory["the one file"] <= least
        report("the same tree, peak memory", memory, "MB", "the one file 1.5x below the best, the other not above", met)
        report("the same tree, idle", idle, "% of a core", "0.2 at most", idle["reloader"] <= 0.2)
        saves = {}
        with scratch_project() as tiny:
            for name, each in [("large tree", project), ("tiny tree", tiny)]:
                with running(each, tools["reloader"]) as run:
                    saves[name] = median_ms(time_saves(run, each.root / "app.py", 20))
        report("a save", saves, "ms", "within 25%", saves["large tree"] <= 1.25 * saves["tiny tree"])


def poll() -> None:
    with scratch_project() as project:
        grow_tree(project.root, 10_000)
        load = {}
        for name, argv in [("reloader", POLLING), ("watchexec", [WATCHEXEC, "-r", "--poll", "500ms", "--", CHILD])]:
            with running(project, argv) as run:
                time.sleep(3)
                load[name] = idle_percent(run, 10)
        report(
            "10,000 files, a full poll each 500 ms",
            load,
            "% of a core",
            "1.5x below",
            1.5 * load["reloader"] <= load["watchexec"],
        )
    nodemon = TOOLS["nodemon"]([CHILD])
    medians = {}
    for name, argv in [("reloader", POLLING), ("nodemon", [nodemon[0], "-L", *nodemon[1:]])]:
        with scratch_project() as project, running(project, argv) as run:
            medians[name] = median_ms(time_saves(run, project.root / "app.py", 20, spread=0.5))
    report("polling, save to the new child", medians, "ms", "4x below", 4 * medians["reloader"] <= medians["nodemon"])


def rules() -> None:
    kinds = ["*.ext{}", "/gen/out{}/", "**/cache{}/**", "src/m{}/*.gen", "name{}"]
    with scratch_project() as project:
        project.git_init()
        project.write(".gitignore", "".join(kinds[number % 5].format(number) + "\n" for number in range(5000)))
        grow_tree(project.root, 50_000, 100)
        times = {}
        for name, argv in [("reloader", [RELOADER, "ls"]), ("git", ["git", "ls-files", "-o", "--exclude-standard"])]:
            began = time.monotonic()
            assert len(project.call(*argv, deadline=300).stdout.splitlines()) > 50_000
            times[name] = time.monotonic() - began
        report("listing 50,000 files by 5,000 rules", times, "s", "5x below", 5 * times["reloader"] <= times["git"])


def extremes() -> None:
    with scratch_project() as project:
        for number in range(30_000):
            (project.root / f"link{number}").symlink_to("app.py")
        with running(project, TOOLS["reloader"]([CHILD])) as run:
            run.start()
            time.sleep(3)
            load = idle_percent(run, 5)
        report("30,000 symlinks to one file, idle", {"reloader": load}, "% of a core", "under 1", load < 1)
    with scratch_project() as project:
        grow_tree(project.root / "many", 300_000, 300_000)
        with running(project, TOOLS["reloader"]([CHILD])) as run:
            run.start()
            remover = project.spawn("rm", "-rf", "many")
            worst = 0.0
            while remover.process.poll() is None:
                began = time.monotonic()
                assert project.reloader("status").returncode == 0
                worst = max(worst, (time.monotonic() - began) * 1000)
        report("status during rm -rf of 300,000 files, worst", {"reloader": worst}, "ms", "under 100", worst < 100)


def first_start(project: Project, argv: Sequence[str], count: int) -> tuple[float, float]:
    """The median milliseconds to the first child, and the peak memory."""
    times = []
    for _ in range(count):
        began = time.monotonic()
        with running(project, argv) as run:
            times.append(run.start().time - began)
            memory = memory_kib(run.pid) / 1024
    return median_ms(times), memory


def ignored() -> None:
    with scratch_project() as bare, scratch_project() as project:
        grow_tree(project.root / "vendor", 200_000)
        samples: dict[str, list[float]] = {"without": [], "with": []}
        for each in (bare, project):
            each.write(".gitignore", "vendor/\n")
        # By turns, since the machine is still busy with the new files.
        for name, each in [("without", bare), ("with", project)] * 21:
            samples[name].append(first_start(each, TOOLS["reloader"]([CHILD]), 1)[0] / 1000)
        times = {name: median_ms(seconds) for name, seconds in samples.items()}
        report(
            "first start, by a 200,000-file ignored folder",
            times,
            "ms",
            "within 1 ms",
            times["with"] <= times["without"] + 1,
        )


def million() -> None:
    times, memory, floor, answers = {}, {}, {}, []
    for files in (100_000, 1_000_000):
        with scratch_project() as project:
            grow_tree(project.root, files)
            times[f"{files:,} files"], memory[f"{files:,} files"] = first_start(project, POLLING, 3)
            began = time.monotonic()
            project.sh("find . -type f -size +1G")
            floor[f"{files:,} files"] = (time.monotonic() - began) * 1000
            for share in (0.1, 0.3, 0.5, 0.7, 0.9, 1.2):
                with running(project, POLLING) as run:
                    time.sleep(times[f"{files:,} files"] / 1000 * share)
                    began = time.monotonic()
                    run.send(signal.SIGINT)
                    while run.process.poll() is None:
                        time.sleep(0.0005)
                    answers.append((time.monotonic() - began) * 1000)
    for measure, figures, unit in [("first start", times, "ms"), ("peak memory", memory, "MB")]:
        small, large = figures.values()
        report(f"--poll, {measure}", figures, unit, "10x at most", large <= 10 * small)
    report("find, listing and stating the same", floor, "ms")
    report(
        "Ctrl-C to exit during those scans, worst", {"reloader": max(answers)}, "ms", "under 100", max(answers) < 100
    )
