"""From a save to a real framework's new answer."""

import http.client
import random
import statistics
import time
from dataclasses import dataclass, field
from typing import Callable

from bench.bench import TOOLS, WATCHEXEC, median_ms, report, running, scratch_project
from harness.project import Project
from harness.system import PYTHON, RELOADER, eventually, free_port, get, memory_kib, processes_with

PARTS = ["views", "forms", "prices", "mail", "text"]
DJANGO_URLS = """
    from django.contrib import admin
    from django.http import HttpResponse
    from django.urls import path
    import views, forms, prices, mail, text
    urlpatterns = [path("admin/", admin.site.urls), path("", lambda _: HttpResponse(ANSWER))]
"""
FASTAPI = """
    import fastapi, sqlalchemy.orm
    app = fastapi.FastAPI()
    import views, forms, prices, mail, text
    app.get("/")(lambda: ANSWER)
"""
EXPRESS = """
    const app = require("express")();
    const parts = ["views", "forms", "prices", "mail", "text"].map((name) => require("./" + name));
    app.get("/", (request, response) => response.send(parts.join())).listen(process.argv[2], "127.0.0.1");
"""
JOINED = '",".join(part.A for part in (views, forms, prices, mail, text))'
SLOW_IMPORT = "import time\nend = time.process_time() + 3\nwhile time.process_time() < end: pass"


@dataclass
class App:
    command: list[str]
    own_reloader: list[str]
    part: str = "{name}.py:A = '{value}'"

    def save(self, project: Project, name: str, value: str) -> None:
        path, text = self.part.format(name=name, value=value).split(":")
        project.write(path, text)


@dataclass
class Timing:
    times: list[float]
    stops: list[float] = field(default_factory=list)  # From a change until the old child is gone.
    warm: int = 0
    megabytes: float = 0


Maker = Callable[[Project, int], App]


def django(project: Project, port: int) -> App:
    project.sh(f"{PYTHON} -m django startproject site1 .")
    project.write("site1/urls.py", DJANGO_URLS.replace("ANSWER", JOINED))
    serve = [PYTHON, "manage.py", "runserver", str(port)]
    return App([*serve, "--noreload"], serve)


def slow_django(project: Project, port: int) -> App:
    app = django(project, port)
    project.write("../site/heavy.py", SLOW_IMPORT)
    project.environment["PYTHONPATH"] = str(project.outside / "site")
    project.sh("echo 'import heavy' >> site1/settings.py")
    return app


def fastapi(project: Project, port: int) -> App:
    project.write("main.py", FASTAPI.replace("ANSWER", JOINED))
    serve = [PYTHON, "-m", "uvicorn", "main:app", "--port", str(port)]
    return App(serve, [*serve, "--reload"])


def express(project: Project, port: int) -> App:
    project.environment["NODE_PATH"] = "/usr/share/nodejs"
    project.write("app.js", EXPRESS)
    return App(
        ["node", "app.js", str(port)], ["node", "--watch", "app.js", str(port)], "{name}.js:module.exports = '{value}'"
    )


def await_answer(port: int, value: str) -> None:
    def has_it() -> bool:
        try:
            return value in get(port)
        except (OSError, AssertionError, http.client.HTTPException):
            return False

    eventually(has_it, f"the answer {value}")


def time_edits(project: Project, app: App, port: int, names: list[str], pause: float) -> list[float]:
    dice = random.Random(1)
    times = []
    for number, name in enumerate(names):
        time.sleep(pause + dice.random() / 4)
        # Of different lengths, since a peer leaves Python's caches to go by seconds and sizes.
        value = f"<{'x' * number}>"
        began = time.monotonic()
        app.save(project, name, value)
        await_answer(port, value)
        times.append(time.monotonic() - began)
    return times


def measure(make: Maker, tool: str, names: list[str], pause: float) -> Timing:
    with scratch_project() as project:
        port = free_port()
        app = make(project, port)
        for name in PARTS:
            app.save(project, name, "first")
        ours = [RELOADER, "run", "--log-format", "json"]
        lines = {
            "--warm": [*ours, "--warm", "--", *app.command],
            "reloader": [*ours, "--", *app.command],
            "its own": app.own_reloader,
            "watchexec -n": [WATCHEXEC, "-n", "-r", "--", *app.command],
        }
        with running(project, lines.get(tool) or TOOLS[tool](app.command)) as run:
            await_answer(port, "first")
            times = time_edits(project, app, port, names, pause)
            if tool != "--warm":
                return Timing(times)
            time.sleep(pause)
            standby = set(project.survivors()) & set(processes_with(f"RELOADER_GENERATION={len(names) + 2}"))
            stops = [gone["time"] - told["time"] for told, gone in zip(run.all("changed"), run.notices("stopped: "))]
            warm = sum(start["warm"] for start in run.all("started"))
            return Timing(times, stops, warm, sum(memory_kib(pid, "VmRSS") for pid in standby) / 1024)


def compare(what: str, make: Maker, factor: float, edits: int = 11, pause: float = 1.2) -> tuple[Timing, float]:
    tools = ["--warm", "reloader", "watchexec", "entr", "its own"]
    timings = {tool: measure(make, tool, ["views"] * (edits + 1), pause) for tool in tools}
    medians = {tool: median_ms(timing.times[1:]) for tool, timing in timings.items()}
    best = min(medians[tool] for tool in tools[2:])
    met = factor * medians["--warm"] <= best and medians["reloader"] <= best
    report(
        f"{what}, save to the new answer", medians, "ms", f"{factor}x below the best peer, and cold not above it", met
    )
    report("the same, the standby's resident memory", {"--warm": round(timings["--warm"].megabytes)}, "MB")
    return timings["--warm"], best


def answers() -> None:
    compare("Django", django, 5)
    compare("Express", express, 5)


def uvicorn() -> None:
    warm, best = compare("FastAPI with SQLAlchemy", fastapi, 2.5)
    stop = median_ms(warm.stops)
    rest = {"--warm": median_ms(warm.times[1:]) - stop, "the best peer": best - stop}
    report("the same, less uvicorn's stop", rest, "ms", "5x below", 5 * rest["--warm"] <= rest["the best peer"])
    # Behind dash it starts the new server while the old one stops. With no shell it waits, as reloader does.
    waiting = median_ms(measure(fastapi, "watchexec -n", ["views"] * 12, 1.2).times[1:])
    report("the same, by a watchexec that waits for the old server", {"watchexec -n": waiting}, "ms")


def slow() -> None:
    compare("Django with 3 s of imports", slow_django, 10, edits=3, pause=4)


def mixed() -> None:
    names = random.Random(2).choices(PARTS, k=30)
    timings = {tool: measure(django, tool, names, 0.8) for tool in ("--warm", "reloader")}
    means = {tool: round(statistics.mean(timing.times) * 1000, 1) for tool, timing in timings.items()}
    report(f"Django, 30 edits over five files, {timings['--warm'].warm} of them warm, mean", means, "ms")
    # Each edit is of a file that is new to reloader, and is loaded before all that were edited.
    first = {
        tool: median_ms([each for _ in range(3) for each in measure(django, tool, PARTS[-2::-1], 0.8).times])
        for tool in timings
    }
    report(
        "Django, an edit that the standby cannot serve",
        first,
        "ms",
        "within 5%",
        first["--warm"] <= 1.05 * first["reloader"],
    )
