"""Several services from one file."""

import os
import signal
import socket
import subprocess

import pytest
from harness.instance import Instance
from harness.project import Project
from harness.system import (
    CHILD,
    DEADLINE,
    PYTHON,
    RELOADER,
    SANITIZED,
    SERVER,
    count_watches,
    eventually,
    free_port,
    get,
    memory_kib,
)

REDIS_CLIENT = """
    import os, socket

    def redis(*words):
        with socket.create_connection(("127.0.0.1", int(os.environ["REDIS"]))) as connection:
            connection.sendall(" ".join(words).encode() + b"\\r\\n")
            return connection.recv(1000).decode().split()[-1]
"""
API = """
    import http.server
    from client import redis

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(redis("GET", "note").encode())

    redis("PING")
    http.server.HTTPServer(("127.0.0.1", 0), Handler).serve_forever()
"""
WORKER = "import time; from client import redis; redis('SET', 'note', '{}'); print('working'); time.sleep(600)"
SLOW_TO_STOP = "command = \"trap 'sleep 0.1; exit' TERM; echo trapped; sleep 600 & wait\""


def services_in(run: Instance, event: str) -> list[str]:
    return [each["service"] for each in run.all(event)]


def children(**services: str) -> str:
    tables = [f"[service.{name}]\n{keys}\n" for name, keys in services.items()]
    return f'command = ["{CHILD}"]\n' + "".join(tables)


def test_an_api_a_worker_and_redis_start_in_order_and_stop_in_reverse(each_mode: Project) -> None:
    project = each_mode
    port = free_port()
    project.write("client.py", REDIS_CLIENT)
    project.write("api.py", API)
    project.write("worker.py", WORKER.format("one"))
    project.write(
        "reloader.toml",
        f"""
        env = {{ REDIS = {port} }}
        watch = ["client.py"]
        [service.api]
        command = ["{PYTHON}", "api.py"]
        after = ["worker"]
        [service.worker]
        command = ["{PYTHON}", "worker.py"]
        after = "db"
        ready = "log:working"
        [service.db]
        command = "redis-server --bind 127.0.0.1 --port {port}"
        watch = []
        """,
    )
    run = project.run()
    api = run.port(service="api")
    assert get(api) == "one"
    project.write("worker.py", WORKER.format("two"))
    run.event("ready", service="worker")
    assert get(api) == "two"
    run.stop()
    assert services_in(run, "started") == ["db", "worker", "api", "worker"]
    assert services_in(run, "stopped") == ["worker", "api", "worker", "db"]
    assert "worker | working" in run.lines.items and any(line.startswith("db     | ") for line in run.lines.items)


@pytest.mark.parametrize("cause", ["touch app.txt", f"{RELOADER} restart", "sed -i '1i env.A = 1' reloader.toml"])
def test_when_both_restart_the_later_service_stops_first_and_waits_again(project: Project, cause: str) -> None:
    project.write("reloader.toml", children(db='ready = "alive:200ms"', api=f'after = "db"\n{SLOW_TO_STOP}'))
    run = project.run()
    run.line("trapped")
    project.sh(cause)
    run.event("started", service="api", generation=2)
    assert services_in(run, "stopped") == ["api", "db"]
    assert services_in(run, "ready") == ["db", "db"]


@pytest.mark.parametrize("builder", ["db", "api", "web"])
def test_when_all_restart_none_stops_before_the_builds_are_done(project: Project, builder: str) -> None:
    keys = {"db": "", "api": 'after = "db"', "web": 'after = "api"'}
    keys[builder] += '\nbuild = "sleep 0.2"'
    project.write("reloader.toml", children(**{name: f'ready = "alive:1ms"\n{more}' for name, more in keys.items()}))
    run = project.run()
    run.event("ready", service="web")
    project.write("app.txt")
    run.notice(f"old code runs until the build of {builder} has ended")
    run.event("build_finished")
    assert [run.event("stopped")["service"] for _ in range(3)] == ["web", "api", "db"]


def test_a_service_that_keeps_writing_its_own_file_still_gets_its_turn_to_restart(project: Project) -> None:
    writer = "command = 'while echo $$ > state; do sleep 0.002; done'\nready = 'alive:1s'"
    project.write("reloader.toml", children(db=writer, api=f'after = "db"\n{SLOW_TO_STOP}'))
    run = project.run()
    run.line("trapped")
    run.event("started", service="api")
    project.write("app.txt")
    run.event("started", service="api")


def test_a_proxy_repairs_a_socket_that_the_last_server_shuts_down(project: Project) -> None:
    port = free_port()
    spoil = "signal.signal(signal.SIGTERM, lambda *_: sys.exit(socket.socket(fileno=3).shutdown(2)))"
    project.write("old.py", f"import signal, socket, sys, time; {spoil}; print('armed')\nwhile True: time.sleep(0.02)")
    project.write("reloader.toml", f'command = "{PYTHON} old.py"\nlisten = {port}')
    run = project.run()
    run.line("armed")
    project.write("reloader.toml", f'command = "{SERVER}"\nproxy = {port}')
    run.event("ready", generation=2)
    assert get(port) == ""


def test_services_that_an_edit_removes_stop_in_reverse(project: Project) -> None:
    project.write("reloader.toml", children(db='ready = "alive:1ms"', api=f'after = "db"\n{SLOW_TO_STOP}'))
    run = project.run()
    run.line("trapped")
    project.write("reloader.toml", children(other=""))
    run.event("started", service="other")
    assert services_in(run, "stopped") == ["api", "db"]


def test_a_held_port_passes_to_a_renamed_service_and_between_listen_and_proxy(project: Project) -> None:
    port = free_port()
    project.write("app.txt", "one")
    table = '[service.{}]\ncommand = "' + SERVER + '"\n{} = ' + str(port)
    project.write("reloader.toml", table.format("old", "listen"))
    project.run().event("ready")
    for key in ("listen", "proxy", "listen"):
        project.write("reloader.toml", table.format("new", key))
        assert project.reloader("wait", "new").returncode == 0 and get(port) == "one"


def test_an_edit_whose_port_is_taken_changes_no_service(project: Project) -> None:
    project.write("reloader.toml", children(a="", b=""))
    run = project.run()
    eventually(lambda: len(run.starts.items) == 2, "both to start")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        project.write("reloader.toml", children(a="env.A = 1", b=f"proxy = {taken.getsockname()[1]}"))
        run.notice("the old settings stay")
    assert not run.all("changed")


def test_one_services_build_never_triggers_anothers(project: Project) -> None:
    keys = 'ready = "alive:1ms"\nbuild = "echo $$ > {}.stamp"'
    project.write("reloader.toml", children(a=keys.format("a"), b=keys.format("b")))
    run = project.run()
    run.event("ready")
    assert [project.reloader("wait").returncode for _ in range(3)] == [0, 0, 0]
    assert len(run.all("build_started")) == 2


def test_a_proxy_follows_a_renamed_service_and_moves_with_no_restart(project: Project) -> None:
    first, second = free_port(), free_port()
    project.write("app.txt", "one")
    table = '[service.{}]\ncommand = "' + SERVER + '"\nproxy = {}'
    project.write("reloader.toml", table.format("old", first))
    run = project.run()
    run.event("ready")
    for port in (first, second):
        project.write("reloader.toml", table.format("new", port))
        assert project.reloader("wait").returncode == 0 and get(port) == "one"
    assert services_in(run, "started") == ["old", "new"]


def test_shared_folders_are_watched_once_and_a_change_restarts_only_its_services(project: Project) -> None:
    for number in range(40):
        project.write(f"d{number}/a.py")
    project.write("reloader.toml", children(py='ext = "py"', html='ext = "html"', both='watch = "d1"'))
    run = project.run()
    eventually(lambda: len(run.starts.items) == 3, "all to start")
    assert count_watches(run.pid) < 50
    project.write("d1/a.py", "2")
    project.write("d2/a.html", "2")
    eventually(lambda: len(run.starts.items) == 6, "all to restart")
    changes = {each["service"]: each["paths"] for each in run.all("changed")}
    assert changes == {"py": ["d1/a.py"], "both": ["d1/a.py"], "html": ["d2/a.html"]}


def test_one_services_log_never_restarts_another(project: Project) -> None:
    logger = 'ready = "log:logged"\ncommand = "exec 7>>{}.txt; echo $$ >&7; echo logged; exec sleep 600"'
    project.write("reloader.toml", children(a=logger.format("a"), b=logger.format("b")))
    run = project.run()
    run.event("ready")
    for _ in range(2):
        assert project.reloader("wait").returncode == 0
        project.reloader("restart", "a")
    assert project.reloader("wait").returncode == 0
    assert sorted(services_in(run, "started")) == ["a", "a", "a", "b"]


def test_an_edit_starts_stops_and_restarts_only_what_it_changed(each_mode: Project) -> None:
    each_mode.write("reloader.toml", children(same="", changed="", removed=""))
    run = each_mode.run()
    eventually(lambda: len(run.starts.items) == 3, "all to start")
    each_mode.write("reloader.toml", "# A comment.\n" + children(same='signal = "INT"', changed="env.A = 1", added=""))
    eventually(lambda: len(run.all("started")) == 5, "the edit to apply")
    assert sorted(services_in(run, "started")[3:]) == ["added", "changed"]
    assert sorted(services_in(run, "stopped")) == ["changed", "removed"]


def test_naming_a_service_runs_it_with_what_it_needs_unless_that_runs_already(project: Project) -> None:
    project.write("reloader.toml", children(db='ready = "alive:1ms"', a='after = "db"', b='after = "db"'))
    first = project.run("a")
    first.event("started", service="a")
    assert services_in(first, "started") == ["db", "a"]
    assert project.run("b").event("started")["service"] == "b"
    assert project.reloader("run", "db").returncode == 3
    assert len(project.reloader("status").stdout.splitlines()) == 4


def test_lines_never_interleave_and_a_prompt_still_shows(project: Project) -> None:
    project.write(
        "talk.py",
        "import os, sys\nfor _ in range(2000):\n  for part in (sys.argv[1] * 50, sys.argv[1] * 50 + '\\n'): os.write(1, part.encode())",
    )
    talk = f'command = "{PYTHON} talk.py {{}}"'
    project.write("reloader.toml", children(a=talk.format("a"), b=talk.format("b")))
    run = project.run()
    eventually(lambda: len(run.all("exited")) == 2, "both to finish")
    assert sorted(run.lines.items) == ["a | " + "a" * 100] * 2000 + ["b | " + "b" * 100] * 2000

    project.write("prompt/reloader.toml", children(a="command = \"printf 'Name? '; sleep 600\"", b='command = "true"'))
    with subprocess.Popen(
        [RELOADER, "run", "-q"], cwd=project.root / "prompt", env=project.environment, stdout=subprocess.PIPE
    ) as process:
        assert process.stdout is not None and process.stdout.read(10) == b"a | Name? "
        process.terminate()


def test_only_a_service_that_runs_alone_gets_the_input(project: Project) -> None:
    project.write(
        "reloader.toml",
        'on-success = "quit"\n' + children(a='command = "timeout --foreground 1 cat; true"', b='command = "true"'),
    )
    assert project.sh(f"echo typed | {RELOADER} run -q a") == "typed\n"
    assert "typed" not in project.sh(f"echo typed | {RELOADER} run -q")


def test_a_stalled_reader_blocks_no_signal_and_grows_no_memory(project: Project) -> None:
    project.write("reloader.toml", children(a='command = "yes"', b='command = "yes"'))
    reading_end, writing_end = os.pipe()
    with subprocess.Popen(
        [RELOADER, "run"], cwd=project.root, env=project.environment, stdout=writing_end, stderr=writing_end
    ) as process:
        try:
            for generation in (1, 2, 3):
                eventually(
                    lambda: f'"generation":{generation}' in project.reloader("status", "--json").stdout, "a start"
                )
                project.reloader("restart")
            assert memory_kib(process.pid) < (200_000 if SANITIZED else 20_000)
        finally:
            process.terminate()
        assert process.wait(DEADLINE) == -signal.SIGTERM
    os.close(reading_end)
    os.close(writing_end)


def test_fifty_services_all_restart(project: Project) -> None:
    project.write("reloader.toml", children(**{f"s{number}": "" for number in range(50)}))
    run = project.run()
    eventually(lambda: len(run.starts.items) == 50, "all to start")
    project.write("app.txt", "two")
    eventually(lambda: [start.content for start in run.starts.items[50:]] == ["two"] * 50, "all to restart")


def test_a_refused_edit_leaves_the_log_as_it_was(project: Project) -> None:
    project.write("reloader.toml", "")
    run = project.run_child()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        project.write("reloader.toml", f"quiet = true\nproxy = {taken.getsockname()[1]}")
        run.notice("the old settings stay")
    project.write("app.txt", "two")
    run.event("changed")


def test_an_edit_applies_that_is_made_while_the_last_instance_is_still_stopping(project: Project) -> None:
    os.mkfifo(project.outside / "go")
    config = "command = \"trap 'cat ../go; exit' TERM; echo says $WORD; sleep 600 & wait\"\nenv.WORD = '{}'"
    project.write("reloader.toml", config.format("old"))
    project.run().line("says old")
    project.reloader("stop")
    run = project.run("--signal", "KILL")
    eventually(lambda: ".lock" in project.sh(f"ls -l /proc/{run.pid}/fd || true"), "it to wait for the lock")
    project.write("reloader.toml", config.format("new"))
    project.write("../go")
    run.line("says new")


def test_a_long_chain_restarts_in_order(project: Project) -> None:
    names = [f"s{number}" for number in range(60)]
    links = {later: f'ready = "alive:1ms"\nafter = {names[:at][-1:]}' for at, later in enumerate(names)}
    project.write("reloader.toml", children(**links))
    run = project.run()
    run.event("ready", service=names[-1])
    project.write("app.txt")
    run.event("ready", service=names[-1])
    assert (services_in(run, "started"), services_in(run, "stopped")) == (names * 2, names[::-1])


def test_wait_fails_for_a_service_that_was_stopped_before_it_started(project: Project) -> None:
    project.write("reloader.toml", f'command = ["{CHILD}"]\n[service.a]\n[service.b]\nbuild = "sleep 600"')
    project.run().event("build_started")
    project.reloader("stop", "b")
    done = project.reloader("wait", "b")
    assert done.returncode == 1 and "told to stop" in done.stderr


def test_a_port_on_the_command_line_is_for_the_named_service_alone(project: Project) -> None:
    project.write("reloader.toml", f'command = ["{SERVER}"]\n[service.db]\n[service.api]\nafter = "db"')
    run = project.run("api", "--proxy", str(free_port()))
    run.event("ready", service="api")
    assert [notice["service"] for notice in run.notices("proxy on")] == ["api"]


def test_a_files_only_command_is_not_run_twice_after_an_edit(project: Project) -> None:
    project.write("reloader.toml", 'command = "sleep 601"')
    run = project.run()
    run.event("started")
    project.write("reloader.toml", 'command = "sleep 602"')
    run.event("started")
    assert project.reloader("run").returncode == 3
