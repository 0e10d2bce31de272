"""Every kind of readiness."""

import json
import os
import shutil
import socket

import pytest
from apps import start_django_project, write_apps
from harness.project import Project
from harness.system import AS_NOBODY, CHILD, PYTHON, SERVER, fetch, free_port, get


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


def status_port(project: Project) -> int:
    assert project.reloader("wait").returncode == 0
    return int(json.loads(project.reloader("status", "--json").stdout)[0]["port"])


@pytest.mark.parametrize("how", ["node --inspect=127.0.0.1:{}", "NODE_OPTIONS=--inspect={} node"])
def test_a_debuggers_port_is_passed_over(project: Project, how: str) -> None:
    debugger, port = sorted([free_port(), free_port()])
    project.write("app.js", f"setTimeout(() => require('net').createServer().listen({port}), 300)")
    assert project.run("--", "sh", "-c", how.format(debugger) + " app.js").port() == port


def test_the_port_variable_beats_a_port_that_opens_first(project: Project) -> None:
    metrics, port = sorted([free_port(), free_port()])
    run = project.run("--env", f"PORT={port}", "--", "sh", "-c", f"PORT={metrics} {SERVER} & BOOT_MS=300 {SERVER}")
    assert run.port() == port


def test_a_better_port_is_taken_when_it_opens_and_waited_for_next_time(project: Project) -> None:
    port, metrics = sorted([free_port(), free_port()])
    run = project.run("--", "sh", "-c", f"PORT={metrics} {SERVER} & PORT={port} BOOT_MS=300 {SERVER}")
    run.event("ready", port=port)
    project.write("app.txt")
    assert run.port() == port == status_port(project)


def test_a_port_that_closes_again_is_given_up(project: Project) -> None:
    os.mkfifo(project.outside / "go")
    probe = "s = socket.create_server(('127.0.0.1', 0)); open('../go').read(); s.close(); print('closed')"
    project.write("app.py", f"import os, socket, time; {probe}; time.sleep(0.3); os.execl('{SERVER}', 'server')")
    run = project.run("--", PYTHON, "app.py")
    run.event("ready")
    project.write("../go")
    run.line("closed")
    assert get(status_port(project)) == ""


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file capabilities")
def test_the_port_of_a_server_with_capabilities_is_found(project: Project) -> None:
    shutil.copy(SERVER, project.outside / "server")
    project.sh("setcap cap_net_bind_service,cap_sys_time+ep ../server")
    project.environment["TMPDIR"] = str(project.outside)
    port = free_port()
    run = project.run("--env", f"PORT={port}", "--", "../server", through=AS_NOBODY.split())
    assert run.port() == port
    project.write("app.txt")
    assert run.port() == port


def test_redis_is_not_announced_as_http(project: Project) -> None:
    port = free_port()
    ready = project.run("--", "redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "").event("ready")
    assert ready["message"].startswith(f"ready on 127.0.0.1:{port} in") and ready["url"] is None


def test_wait_lasts_from_reloading_until_ready(project: Project) -> None:
    project.write(
        "app.py",
        """
        import os, signal, socket, time
        channel = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        channel.connect(os.environ["NOTIFY_SOCKET"].replace("@", "\\0", 1))
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])
        while channel.send(b"READY=1") and signal.sigwait([signal.SIGHUP]):
            channel.send(b"RELOADING=1")
            time.sleep(1.3)
            open("../reloaded", "w").close()
        """,
    )
    project.run("--ready", "notify", "--reload-signal", "HUP", "--", PYTHON, "app.py").event("ready")
    project.write("app.txt")
    assert project.reloader("wait").returncode == 0 and (project.outside / "reloaded").exists()


@pytest.mark.parametrize(
    "command, advice",
    [
        (f"{PYTHON} manage.py runserver PORT", "runserver has a reloader of its own; add --noreload"),
        ("uvicorn --reload --port PORT site1.asgi:application", "uvicorn has a reloader of its own; remove --reload"),
        ("node --watch app.js", "node has a reloader of its own; remove --watch"),
        (f"{PYTHON} debug.py PORT", "Flask has a reloader of its own; pass use_reloader=False"),
    ],
)
def test_a_child_with_a_reloader_of_its_own_gets_one_line(project: Project, command: str, advice: str) -> None:
    start_django_project(project)
    write_apps(project)
    project.write("debug.py", "import flask, sys; flask.Flask('a').run(port=int(sys.argv[1]), debug=True)")
    run = project.run("--", "sh", "-c", command.replace("PORT", str(free_port())))
    run.notice(advice)
    project.write("app.txt", "two")
    run.event("ready", generation=2)
    assert len(run.notices("a reloader of its own")) == 1


def test_a_crash_inside_such_a_child_is_not_answered_with_advice_that_hides_it(project: Project) -> None:
    project.write("app.js", "throw Error('broken')")
    late = project.run("--ready-timeout", "1s", "--", "node", "--watch", "app.js").event("not_ready")
    assert "it may have crashed unseen, since node has a reloader of its own" in late["message"]


def test_text_in_colour_is_text(project: Project) -> None:
    run = project.run("--ready", "log:ready on", "--", "sh", "-c", r"printf '\33[32mready\33[m on 80\n'; sleep 600")
    run.event("ready")


def test_wait_ends_at_the_ready_timeout_though_a_change_is_queued(project: Project) -> None:
    project.run_child("--on-busy", "queue", "--ready-timeout", "200ms")
    project.write("app.txt", "two")
    assert project.reloader("wait").returncode == 1
