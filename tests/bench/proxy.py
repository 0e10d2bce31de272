"""What clients see of restarts, and what the proxy adds."""

import socket
import time

from bench.bench import TOOLS, median_ms, report, running, scratch_project
from harness.load import Load
from harness.system import PYTHON, RELOADER, SERVER, eventually, fetch, free_port


def answers(port: int) -> bool:
    try:
        return fetch(port)[0].status == 200
    except OSError:
        return False


def lost_requests() -> None:
    failed, sent = {}, {}
    for name in ("reloader", "watchexec", "entr", "nodemon"):
        with scratch_project() as project:
            port = free_port()
            project.environment.update(BOOT_MS="100", REQUEST_MS="5", PORT=str(port))
            argv = TOOLS[name]([SERVER])
            if name == "reloader":
                port = free_port()
                argv[2:2] = ["--proxy", str(port)]
            with running(project, argv):
                eventually(lambda: answers(port), "the server")
                time.sleep(1)
                with Load(port) as load:
                    for number in range(15):
                        project.write("app.py", str(number + 1))
                        time.sleep(0.7)
            failed[name], sent[name] = float(load.failures()), float(len(load.requests))
    report("POSTs that fail in 15 restarts", failed, "count", "none", failed["reloader"] == 0)
    report("POSTs sent in that time", sent, "count")


def round_trips(port: int, count: int) -> list[float]:
    times = []
    with socket.create_connection(("127.0.0.1", port)) as connection:
        for _ in range(count):
            began = time.monotonic()
            connection.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert connection.recv(1000).startswith(b"HTTP/1.1 200")
            times.append(time.monotonic() - began)
    return times


def large_bodies() -> None:
    with scratch_project() as project:
        port = free_port()
        for megabytes in (5, 50):
            for kind in ("html", "bin"):
                project.write(
                    f"../site/{megabytes}.{kind}", b"<!doctype html>" + b"<p>text</p>\n" * (megabytes * 87_381)
                )
        serve = [PYTHON, "-m", "http.server", "-b", "127.0.0.1", "-d", "../site", "0"]
        with running(project, [RELOADER, "run", "--log-format", "json", "--proxy", str(port), "--", *serve]) as run:
            doors = {"direct": run.port(), "proxy": port}
            for what, kind in [("a download", "bin"), ("a page that gets the script", "html")]:
                times = {
                    f"{name} {megabytes} MB": median_ms([time_fetch(door, f"/{megabytes}.{kind}") for _ in range(5)])
                    for megabytes in (5, 50)
                    for name, door in doors.items()
                }
                report(what, times, "ms")


def time_fetch(port: int, path: str) -> float:
    began = time.monotonic()
    assert fetch(port, path, {"Accept": "text/html", "Sec-Fetch-Dest": "document"})[0].status == 200
    return time.monotonic() - began


def proxy() -> None:
    lost_requests()
    large_bodies()
    with scratch_project() as project:
        port = free_port()
        argv = [RELOADER, "run", "--log-format", "json", "--proxy", str(port), "--env", "BOOT_MS=100", "--", SERVER]
        with running(project, argv) as run:
            times = {"direct": median_ms(round_trips(run.port(), 5000)), "proxy": median_ms(round_trips(port, 5000))}
            report(
                "a keep-alive request, median", times, "ms", "under 0.2 added", times["proxy"] - times["direct"] < 0.2
            )
            delays = []
            for _ in range(20):
                project.reloader("restart")
                started = run.event("started")["time"]
                round_trips(port, 1)
                delays.append(time.time() - started - 0.1)
            late = median_ms(delays)
            report(
                "from the end of a 100 ms boot to a waiting request's answer",
                {"reloader": late},
                "ms",
                "under 5",
                late < 5,
            )
