"""--listen holds the socket and passes it as systemd does."""

import socket

import pytest
from apps import say, write_apps
from harness.project import Project
from harness.system import PYTHON, SERVER, free_port, get

ASGI = """
    from words import ANSWER

    async def app(scope, receive, send):
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": ANSWER.encode()})
"""


@pytest.mark.parametrize(
    "command",
    [
        f'["{SERVER}"]',
        f'"{SERVER}"',
        f'"cd . && A=1 {SERVER} 2>&1"',
        '"gunicorn wsgi:app"',
        '"uvicorn --fd 3 --lifespan off asgi:app"',
        '"node app.js"',
    ],
)
def test_servers_take_the_socket_and_no_connection_is_refused(project: Project, command: str) -> None:
    write_apps(project)
    project.write("asgi.py", ASGI)
    port = free_port()
    project.write("reloader.toml", f"command = {command}\nlisten = {port}")
    run = project.run()
    run.event("started")
    assert get(port) == "one" and run.port() == port
    project.write("app.txt", "two")
    say(project, "two")
    run.event("stopped")
    assert get(port) == "two"


def test_several_sockets_come_in_order_blocking_and_on_loopback(project: Project) -> None:
    project.write(
        "app.py",
        """
        import os, socket, time
        sockets = [socket.socket(fileno=3 + n) for n in range(int(os.environ["LISTEN_FDS"]))]
        print("got " + str([(*s.getsockname()[:2], os.get_blocking(s.fileno())) for s in sockets]))
        sockets[0].setblocking(False)
        sockets[1].shutdown(socket.SHUT_RDWR)
        print("spoiled")
        time.sleep(600)
        """,
    )
    first, second = free_port(), free_port()
    run = project.run("--listen", str(first), "--listen", f"[::1]:{second}", "--", PYTHON, "app.py")
    for _ in range(2):
        assert run.line("got") == f"got [('127.0.0.1', {first}, True), ('::1', {second}, True)]"
        run.line("spoiled")
        project.reloader("restart")


def test_a_server_that_ignores_the_socket_is_noticed(project: Project) -> None:
    write_apps(project)
    run = project.run("--listen", str(free_port()), "--", PYTHON, "app.py")
    run.notice("make it use descriptor 3 (LISTEN_FDS), or use --proxy")
    assert not run.all("ready")


@pytest.mark.parametrize("option", ["--listen", "--proxy"])
def test_a_taken_port_is_an_error_that_names_its_holder(project: Project, option: str) -> None:
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = project.reloader("run", option, str(port), "--", SERVER)
    assert done.returncode == 1 and done.stderr.count("\n") == 1
    assert f"port {port} is taken by" in done.stderr and "(pid " in done.stderr
