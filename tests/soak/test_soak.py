"""Long runs under random abuse. They are seeded and bounded, and too slow for the quick tests."""

import json
import os
import random
import signal
import time
from pathlib import Path

from harness.load import Load
from harness.project import Project
from harness.system import SERVER, count_watches, eventually, free_port, get, memory_kib, state_of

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
        return {
            "fds": len(os.listdir(f"/proc/{run.pid}/fd")),
            "watches": count_watches(run.pid),
            "KiB": memory_kib(run.pid, "VmRSS"),
        }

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
