"""Each command that users call, on a small input and on larger ones."""

import subprocess
import time
from typing import Sequence

from bench.bench import grow_tree, median_ms, report, running, scratch_project
from bench.trees import first_start
from harness.project import Project
from harness.system import CHILD, RELOADER, SERVER, eventually

JSON_RUN = [RELOADER, "run", "--log-format", "json"]


def time_call(project: Project, arguments: Sequence[str], count: int = 15) -> float:
    times = []
    for _ in range(count):
        began = time.monotonic()
        subprocess.run(
            [RELOADER, *arguments], cwd=project.root, env=project.environment, stdout=subprocess.DEVNULL, check=True
        )
        times.append(time.monotonic() - began)
    return median_ms(times)


def by_tree_size() -> None:
    rows: dict[str, dict[str, float]] = {}
    for files in (300, 3000, 30_000):
        with scratch_project() as project:
            project.git_init()
            project.write(".gitignore", "".join(f"*.ext{n}\n/folder{n}/\n**/deep{n}/*.x\n" for n in range(40)))
            deep = grow_tree(project.root, files, per_folder=30)
            times = {"run, to the first start": first_start(project, [RELOADER, "run", "--", CHILD], 9)[0]}
            times["init"] = time_call(project, ["init"], 1)
            (project.root / "reloader.toml").unlink()
            times["ls"] = time_call(project, ["ls"])
            times["explain"] = time_call(project, ["explain", str(deep)])
            with running(project, [*JSON_RUN, "--", SERVER]) as run:
                run.event("ready")
                time.sleep(1)
                times.update(
                    {
                        verb: time_call(project, [verb])
                        for verb in ("wait", "status", "pause", "resume", "logs", "restart")
                    }
                )
                times["stop"] = time_call(project, ["stop"], 1)
        for command, milliseconds in times.items():
            rows.setdefault(command, {})[f"{files:,} files"] = milliseconds
    for command, figures in rows.items():
        is_bound = command in ("status", "restart", "stop")
        report(command, figures, "ms", "under 10", max(figures.values()) < 10 if is_bound else None)


def readiness() -> None:
    with scratch_project() as project:
        whole = time_call(project, ["smoke", "-q", "--check", "true", "--", SERVER])
        report("a whole smoke run of a server that boots at once", {"reloader": whole}, "ms", "under 20", whole < 20)
        reloads = {
            f"{count} reloads": time_call(
                project, ["smoke", "-q", "--check", "/", "--reloads", str(count), "--", SERVER], 5
            )
            for count in (10, 100)
        }
        report("smoke", reloads, "ms")
        late = {}
        for boot in (20, 200, 2000):
            with running(project, [*JSON_RUN, "--env", f"BOOT_MS={boot}", "--", SERVER]) as run:
                late[boot] = run.event("ready")["ms"] - boot
        met = all(delay <= max(10, boot / 10) for boot, delay in late.items())
        report(
            "readiness is late by",
            {f"boot of {boot} ms:": delay for boot, delay in late.items()},
            "ms",
            "10 ms or 10%",
            met,
        )


def chain() -> None:
    with scratch_project() as project:
        links = "".join(f'[service.s{n}]\nready = "log:up"\nafter = {[f"s{n - 1}"] if n else []}\n' for n in range(200))
        project.write("reloader.toml", f'command = "echo up; exec sleep 1000"\n{links}')
        times = {}
        began = time.monotonic()
        with running(project, JSON_RUN) as run:
            for name in ("start", "restart"):
                run.event("ready", service="s199")
                times[name] = time.monotonic() - began
                time.sleep(1)
                began = time.monotonic()
                project.write("app.py", name)
        report("a chain of 200 services", times, "s", "a restart within 2x", times["restart"] <= 2 * times["start"])


def services() -> None:
    throughput = {}
    for megabytes in (20, 200):
        with scratch_project() as project:
            talker = f'command = "yes {"x" * 79} | head -c {megabytes}M"'
            project.write(
                "reloader.toml", f'on-success = "quit"\n[service.a]\n{talker}\n[service.b]\ncommand = "{CHILD}"'
            )
            throughput[f"{megabytes} MB:"] = round(megabytes / time_call(project, ["run", "-q"], 3) * 1000)
    report("labelled output", {name: float(value) for name, value in throughput.items()}, "MB/s")

    for count in (5, 50):
        with scratch_project() as project:
            project.write(
                "reloader.toml", f'command = ["{CHILD}"]\n' + "".join(f"[service.s{n}]\n" for n in range(count))
            )
            times = {}
            began = time.monotonic()
            with running(project, JSON_RUN) as run:
                for round_number, name in enumerate(["start all", "restart all"], start=1):
                    eventually(lambda: len(run.starts.items) == count * round_number, name)
                    times[name] = (max(start.time for start in run.starts.items) - began) * 1000
                    time.sleep(1)
                    began = time.monotonic()
                    project.write("app.py", name)
            report(f"{count} services", times, "ms")


def commands() -> None:
    by_tree_size()
    readiness()
    services()
    chain()
