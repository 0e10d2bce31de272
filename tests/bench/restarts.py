"""From a save to the new child."""

import random
import statistics
import subprocess
import time
from pathlib import Path

from bench.bench import TOOLS, best_peer, median_ms, report, running, scratch_project
from harness.instance import Instance, Start
from harness.system import CHILD, PYTHON

TORNADO = """
    import os, time, tornado.autoreload, tornado.ioloop, tornado.web
    tornado.web.Application([]).listen(0, "127.0.0.1")
    if os.environ.get("OWN"):
        tornado.autoreload.start()
    tornado.ioloop.IOLoop.current().add_callback(lambda: print(f"{time.monotonic_ns()}\\t0\\t\\tVERSION"))
    tornado.ioloop.IOLoop.current().start()
"""


def time_saves(run: Instance, path: Path, count: int, template: str = "VERSION", spread: float = 0) -> list[float]:
    """Saves 0.5 s apart, plus up to `spread`, so as not to keep step with a poller."""
    dice = random.Random(1)
    run.start()
    time.sleep(2)
    times = []
    for number in range(1, count + 1):
        version = f"{run.pid}-{number}"
        began = time.monotonic()
        path.write_text(template.replace("VERSION", version))
        times.append(run.start(version).time - began)
        time.sleep(0.5 + dice.random() * spread if spread else max(0.0, began + 0.5 - time.monotonic()))
    return times


def floor() -> float:
    times = []
    child = subprocess.Popen([CHILD], stdout=subprocess.DEVNULL, text=True)
    for _ in range(20):
        time.sleep(0.1)
        began = time.monotonic()
        child.terminate()
        child.communicate()
        child = subprocess.Popen([CHILD], stdout=subprocess.PIPE, text=True)
        assert child.stdout and (start := Start.parse(child.stdout.readline()))
        times.append(start.time - began)
    child.terminate()
    child.communicate()
    return median_ms(times)


def restart() -> None:
    times = {}
    for name, argv in TOOLS.items():
        with scratch_project() as project, running(project, argv([CHILD])) as run:
            times[name] = time_saves(run, project.root / "app.py", 40)
    medians = {name: median_ms(each) for name, each in times.items()}
    ours = medians["reloader"]
    report("save to the new child's main, median", medians, "ms", "3x below the best", 3 * ours <= best_peer(medians))
    slow = statistics.quantiles(times["reloader"], n=20)[-1] * 1000
    report("the same, p95", {"reloader": slow}, "ms", "under 2x the median", slow < 2 * ours)
    report("kill, reap and spawn alone", {"floor": floor()}, "ms")


def tornado() -> None:
    command = [PYTHON, "app.py"]
    tools = {
        "reloader": TOOLS["reloader"](command),
        "its own autoreload": ["env", "OWN=1", *command],
        "entr": TOOLS["entr"](command),
    }
    medians = {}
    for name, argv in tools.items():
        with scratch_project() as project:
            source = project.write("app.py", TORNADO)
            template = source.read_text()
            with running(project, argv) as run:
                medians[name] = median_ms(time_saves(run, source, 30, template, spread=0.5))
    met = 2.5 * medians["reloader"] <= medians["its own autoreload"]
    report("Tornado, save to running loop", medians, "ms", "2.5x below its own", met)
