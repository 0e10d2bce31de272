"""Long runs under random abuse. They are seeded and bounded, and too slow for the quick tests."""

import json
import os
import random
import signal
import time
from pathlib import Path

from harness.instance import Instance
from harness.load import Load
from harness.project import Project
from harness.system import PYTHON, SERVER, count_watches, eventually, free_port, get, memory_kib, state_of
from harness.terminal import Terminal

# Every tenth generation is slow to stop, and every seventh has a daemon.
WRAPPER = f"""
    [ $((RELOADER_GENERATION % 7)) = 0 ] && (setsid sleep 600 &)
    [ $((RELOADER_GENERATION % 10)) = 0 ] || exec {SERVER}
    trap 'sleep 0.02; exit' TERM
    {SERVER} & wait
"""


def save(project: Project, dice: random.Random, text: str) -> None:
    way = dice.randrange(10)
    if way < 6:
        project.write("app.txt", text)
        return
    if way == 9:
        project.write(f"folder/{text}/file", text)
        project.sh("rm -r folder")
    project.write("../draft", text).rename(project.root / "app.txt")


def usage_of(run: Instance) -> dict[str, int]:
    return {
        "fds": len(os.listdir(f"/proc/{run.pid}/fd")),
        "watches": count_watches(run.pid),
        "KiB": memory_kib(run.pid, "VmRSS"),
    }


def test_ten_thousand_restarts_leave_everything_flat(project: Project) -> None:
    dice = random.Random(1)
    port = free_port()
    project.write("../wrapper.sh", WRAPPER)
    project.write("app.txt", "0")
    run = project.run("--proxy", str(port), "--on-failure", "restart", "--", "sh", "../wrapper.sh")
    run.event("ready")
    samples = []
    number = generation = 0

    def sample() -> dict[str, int]:
        time.sleep(0.3)
        children = Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split()
        assert [state_of(int(child)) for child in children] == ["S"]
        assert len(project.survivors()) <= 5
        return usage_of(run)

    for thousand in range(1, 11):
        outages: list[tuple[float, float]] = []
        with Load(port, pause=0.002) as load:
            while generation < thousand * 1000:
                crashed = time.time() if dice.randrange(50) == 0 else None
                if crashed:
                    [status] = json.loads(project.reloader("status", "--json").stdout)
                    assert status["state"] == "ready"
                    os.killpg(os.getpgid(status["pid"]), signal.SIGUSR2)
                    run.event("exited", generation=status["generation"])
                for _ in range(dice.choice([1, 1, 1, 2, 3])):
                    number += 1
                    save(project, dice, str(number))
                    time.sleep(dice.choice([0, 0, 0.001, 0.004]))
                waited = project.reloader("wait")
                assert waited.returncode == 0, waited.stderr
                assert get(port) == str(number)
                outages += [(crashed, time.time())] if crashed else []
                generation = run.events.items[-1]["generation"]
        samples.append(sample())
        print(f"generation {generation}: {samples[-1]}; {load.failures()} of {len(load.requests)} requests failed")
        for failed in (request for request in load.requests if request.answer is None):
            assert any(failed.ended >= start and failed.sent <= end for start, end in outages), "no crash explains it"
        assert not run.notices("did not stop in time")
    assert len({(each["fds"], each["watches"]) for each in samples}) == 1
    assert samples[-1]["KiB"] - samples[1]["KiB"] < 512


def test_sigkill_at_200_random_moments_leaves_no_survivor(project: Project) -> None:
    dice = random.Random(2)
    port = free_port()
    command = f"(setsid sleep 600 &); trap 'sleep 0.01; exit' TERM; {SERVER} & wait"
    options = ["--build", "sleep 0.005", "--before-reload", "sleep 0.002", "--env", f"PORT={port}", "--debounce", "1ms"]
    for number in range(200):
        run = project.run(*options, "--", "sh", "-c", command)
        if number % 4 != 0:
            assert run.port() == port
            project.write("app.txt", str(number))
        time.sleep(dice.random() * 0.04)
        run.send(signal.SIGKILL)
        run.process.wait()
        if number % 2 == 0:  # Otherwise the next start follows at once.
            eventually(lambda: not project.survivors(), "all processes to end", 5)
        assert not run.all("exited")


DAY = f"""
    warm = true
    debounce = "1ms"

    [service.migrate]
    command = "echo migrated >> ../migrations.txt"
    ready = "exit"
    watch = ["migrations"]

    [service.app]
    command = ["{PYTHON}", "app.py"]
    env.PYTHONPATH = "../library"
    ignore = ["migrations"]
    after = "migrate"
"""
APP = """
    import socketserver, sys, threading
    import outside, words

    class Page(socketserver.StreamRequestHandler):
        def handle(self):
            while self.rfile.readline().strip():
                pass
            self.wfile.write(f"HTTP/1.0 200 OK\\r\\n\\r\\n{outside.A} {words.A}".encode())

    threading.Thread(target=lambda: [print("heard", line) for line in sys.stdin], daemon=True).start()
    socketserver.TCPServer(("127.0.0.1", 0), Page).serve_forever()
"""


def test_a_day_of_inputs_tasks_attach_pause_and_warm_restarts(project: Project, terminal: Terminal) -> None:
    dice = random.Random(3)
    words = {"../library/outside.py": 0, "words.py": 0}
    for name in words:
        project.write(name, "A = 0")
    for name, text in [("app.py", APP), ("reloader.toml", DAY), ("migrations/last", "0")]:
        project.write(name, text)
    run = project.run()
    run.event("ready", service="app")
    migrations, samples = 1, []
    for number in range(1, 1001):
        is_paused = dice.randrange(10) == 0
        if is_paused:
            assert project.reloader("pause").returncode == 0
        name = dice.choice(list(words))
        words[name] = number
        project.write(name, f"A = {number}")
        if dice.randrange(10) == 0:
            project.write("migrations/last", str(number))
            migrations += 1
        if is_paused:
            assert project.reloader("wait").returncode == 1
            assert project.reloader("resume").returncode == 0
        waited = project.reloader("wait")
        assert waited.returncode == 0, waited.stderr
        port = [event["port"] for event in run.all("ready") if event["service"] == "app"][-1]
        assert get(port) == "{} {}".format(*words.values())
        if number % 20 == 0:
            terminal.type("$R attach app\n")
            terminal.expect("attached to app")
            terminal.type(f"{number}\n")
            terminal.expect(f"heard {number}")
            terminal.type("\x1d")
            terminal.expect("left app")
        time.sleep(dice.choice([0, 0.05, 0.1, 0.3, 0.4]))
        if number % 200 == 0:
            time.sleep(2)
            samples.append({**usage_of(run), "processes": len(project.survivors())})
            print(f"edit {number}: {samples[-1]}; {sum(bool(start['warm']) for start in run.all('started'))} warm")
    assert (project.outside / "migrations.txt").read_text() == "migrated\n" * migrations
    assert any(start["warm"] for start in run.all("started"))
    assert len({(each["fds"], each["watches"], each["processes"]) for each in samples}) == 1
    assert samples[-1]["KiB"] - samples[1]["KiB"] < 512
