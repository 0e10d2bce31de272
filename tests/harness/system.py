"""The built programs, and ways to look at processes and ports."""

import http.client
import os
import random
import socket
import time
from pathlib import Path
from typing import Callable, Optional, TypeVar

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RELOADER_BUILD", SOURCE / "build")).resolve()
RELOADER = str(BUILD / "reloader")
CHILD = str(BUILD / "test_child")
STATIC_CHILD = str(BUILD / "test_child_static")
SERVER = str(BUILD / "test_server")
PYTHON = "/usr/bin/python3"
_CACHE = (BUILD / "CMakeCache.txt").read_text()
SANITIZED = "RELOADER_SANITIZE:STRING=address" in _CACHE
HAS_KQUEUE = "RELOADER_LIBKQUEUE:PATH=/" in _CACHE

# Makes root an ordinary user who can still reach the same files.
AS_NOBODY = "setpriv --reuid=65534 --securebits=+no_setuid_fixup --inh-caps=+dac_override --ambient-caps=+dac_override"

# Only a failing test waits this long.
DEADLINE = float(os.environ.get("RELOADER_TEST_DEADLINE", 30))

T = TypeVar("T")


def tool(name: str) -> str:
    """The path of something that ./dev installs from conda-forge or npm."""
    path = Path(os.environ.get("RELOADER_TOOLS", SOURCE / "build/tools")) / name
    assert path.exists(), f"{path} is missing; ./dev test installs it"
    return str(path)


def eventually(probe: Callable[[], Optional[T]], what: str, deadline: float = DEADLINE) -> T:
    """The first true value of `probe`."""
    end = time.monotonic() + deadline
    while not (value := probe()):
        assert time.monotonic() < end, f"timed out waiting for {what}"
        time.sleep(0.002)
    return value


def state_of(pid: int) -> str:
    """The state letter of ps, or an empty string."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return ""


def is_alive(pid: int) -> bool:
    return state_of(pid) not in ("", "Z", "X")


def processes_with(variable: str) -> list[int]:
    """The live processes whose environment holds NAME=VALUE: those that one test has started."""
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            if variable.encode() in Path(f"/proc/{name}/environ").read_bytes().split(b"\0"):
                found.append(int(name))
        except OSError:
            pass
    return found


def memory_kib(pid: int, field: str = "VmHWM") -> int:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field))


def count_watches(pid: int) -> int:
    count = 0
    for info in Path(f"/proc/{pid}/fdinfo").iterdir():
        try:
            count += info.read_text().count("inotify wd:")
        except OSError:
            pass
    return count


_reservations: list[socket.socket] = []


def free_port() -> int:
    """A port below the ephemeral range that no other test has been given."""
    while True:
        port = random.SystemRandom().randrange(12000, 32000)
        reservation = socket.socket(socket.AF_UNIX)
        try:
            reservation.bind(f"\0reloader-test-port-{port}")
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
        except OSError:
            reservation.close()
            continue
        _reservations.append(reservation)
        return port


def fetch(
    port: int,
    path: str = "/",
    headers: Optional[dict[str, str]] = None,
    method: str = "GET",
    body: Optional[bytes] = None,
    host: str = "127.0.0.1",
) -> tuple[http.client.HTTPResponse, bytes]:
    connection = http.client.HTTPConnection(host, port, timeout=DEADLINE)
    try:
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        return response, response.read()
    finally:
        connection.close()


def get(port: int, path: str = "/") -> str:
    response, body = fetch(port, path)
    assert response.status == 200, body
    return body.decode()
