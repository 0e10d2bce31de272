"""Every kind of readiness."""

import socket

import pytest
from harness.project import Project
from harness.system import CHILD, PYTHON, SERVER, fetch, free_port, get


@pytest.mark.parametrize(
    "bind, shown",
    [
        ("('::1', 0), family=socket.AF_INET6", "[::1]"),
        ("('::', 0), family=socket.AF_INET6", "[::1]"),
        ("('::', 0), family=socket.AF_INET6, dualstack_ipv6=True", "127.0.0.1"),
        ("('0.0.0.0', 0)", "127.0.0.1"),
    ],
)
def test_the_port_of_a_grandchild_is_found(project: Project, bind: str, shown: str) -> None:
    project.write(
        "app.py", f"import socket, time; s = socket.create_server({bind}); print(s.getsockname()[1]); time.sleep(600)"
    )
    run = project.run("--", "sh", "-c", f"{PYTHON} app.py; true")
    assert run.event("ready")["url"] == f"http://{shown}:{run.line('')}"


@pytest.mark.parametrize("spec", ["port", "tcp:{}", "http://127.0.0.1:{}/"])
def test_a_strangers_socket_does_not_count(project: Project, spec: str) -> None:
    port = project.run("--", SERVER).port()
    run = project.run("--ready", spec.format(port), "--ready-timeout", "200ms", "--", CHILD)
    late = run.event("not_ready")
    assert late["level"] == ("debug" if spec == "port" else "warning") and not run.all("ready")


def test_tcp_chooses_among_several_ports(project: Project) -> None:
    low, high = sorted([free_port(), free_port()])
    script = f"PORT={low} {SERVER} & PORT={high} BOOT_MS=100 {SERVER}"
    assert project.run("--ready", f"tcp:localhost:{high}", "--", "sh", "-c", script).port() == high


def test_http_waits_for_a_good_status(project: Project) -> None:
    port = free_port()
    project.write("../site/index")
    server = [PYTHON, "-m", "http.server", "-b", "127.0.0.1", "-d", "../site", str(port)]
    run = project.run("--ready", f"http://localhost:{port}/health", "--", *server)
    run.line('"GET /health HTTP/1.1" 404')
    assert not run.all("ready")
    project.write("../site/health/index")
    assert run.port() == port and fetch(port, "/health")[0].status == 301


def test_a_log_text_is_found_across_writes_and_on_stderr(project: Project) -> None:
    script = "printf 'now list' >&2; sleep 0.1; echo ening >&2; sleep 600"
    run = project.run("--ready", "log:listening", "--", "sh", "-c", script)
    assert run.event("ready")["ms"] >= 100


def test_notify_takes_ready_and_nothing_less(project: Project) -> None:
    project.write(
        "app.py",
        """
        import os, socket, time
        channel = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        channel.connect(os.environ["NOTIFY_SOCKET"].replace("@", "\\0", 1))
        channel.send(b"STATUS=READY=1")
        time.sleep(0.2)
        channel.send(b"STATUS=up\\nREADY=1\\n")
        time.sleep(600)
        """,
    )
    assert project.run("--ready", "notify", "--", PYTHON, "app.py").event("ready")["ms"] >= 200


def test_alive_counts_time(project: Project) -> None:
    assert project.run("--ready", "alive:150ms", "--", CHILD).event("ready")["ms"] >= 150


def test_a_late_server_is_still_found(project: Project) -> None:
    run = project.run("--ready-timeout", "50ms", "--env", "BOOT_MS=300", "--", SERVER)
    run.event("not_ready")
    assert get(run.port()) == ""


def test_a_held_socket_is_not_ready_until_the_server_accepts(project: Project) -> None:
    port = free_port()
    run = project.run("--listen", str(port), "--env", "BOOT_MS=300", "--", SERVER)
    run.event("started")
    socket.create_connection(("127.0.0.1", port)).close()
    ready = run.event("ready")
    assert ready["port"] == port and ready["ms"] >= 300
