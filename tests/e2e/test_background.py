"""Driving reloader from outside: detach, logs, pause and attach."""

from typing import Iterator

import pytest
from apps import NODE, say
from harness.project import Project
from harness.standby import await_standby
from harness.system import CHILD, PYTHON, RELOADER, eventually, free_port


@pytest.fixture
def detached(project: Project) -> Iterator[Project]:
    project.write("app.js", "console.log('to stdout'); console.error('to stderr');" + NODE)
    say(project, "one")
    yield project
    project.reloader("stop")


def test_detach_returns_once_ready_and_logs_show_both_streams(detached: Project) -> None:
    done = detached.reloader("run", "--detach", "--proxy", str(port := free_port()), "--", "node", "app.js")
    assert done.returncode == 0 and f"proxy on http://127.0.0.1:{port}" in done.stderr, done.stderr
    assert "ready" in detached.reloader("status").stdout
    logs = detached.reloader("logs").stdout
    assert "to stdout" in logs and "to stderr" in logs
    follower = detached.spawn(RELOADER, "logs", "-f")
    follower.line("to stderr")
    detached.write("app.js", "throw new Error('broken on purpose')")
    follower.line("broken on purpose")
    assert "broken on purpose" in detached.reloader("wait").stderr
    assert "Node.js v" in detached.reloader("status").stdout


def test_a_detached_start_that_fails_shows_the_output(detached: Project) -> None:
    done = detached.reloader("run", "--detach", "--", "sh", "-c", "echo no $0; exit 3", "database")
    assert done.returncode == 1 and "no database" in done.stderr


def test_wait_right_after_a_start_in_the_background(detached: Project) -> None:
    for _ in range(3):
        detached.sh(f"{RELOADER} run -- node app.js >/dev/null 2>&1 & {RELOADER} wait; {RELOADER} stop; wait")


def test_logs_are_bounded(project: Project) -> None:
    run = project.run("--", "sh", "-c", "seq 1000000 | paste -sd ' ' | fold -w 4000; echo last; exec sleep 600")
    run.line("last")
    logs = project.reloader("logs").stdout
    assert "last" in logs and len(logs) < 2_000_000


def test_changes_during_a_pause_fail_wait_and_are_applied_on_resume(project: Project) -> None:
    run = project.run_child("--ready", "alive:10ms")
    assert project.reloader("pause").returncode == 0
    project.write("app.txt", "two")
    failed = project.reloader("wait")
    assert failed.returncode == 1 and "paused" in failed.stderr
    assert len(run.starts.items) == 1
    assert project.reloader("resume").returncode == 0
    assert run.start().content == "two"


def test_a_services_input_stays_open(project: Project) -> None:
    project.write("a.js", "console.log(1)")
    bundler = "esbuild a.js --outfile=../out.js --watch"
    project.write("reloader.toml", f'watch = []\n[service.js]\ncommand = "{bundler}"\n[service.b]\ncommand = "{CHILD}"')
    run = project.run()
    run.line("build finished")
    project.write("a.js", "console.log(2)")
    eventually(lambda: "log(2)" in project.call("cat", "../out.js").stdout, "a second bundle")
    assert run.all("exited") == []


def test_two_npm_commands_have_different_names(project: Project) -> None:
    project.write("package.json", '{"scripts": {"api": "sleep 600", "web": "sleep 600"}}')
    for script in ("api", "web"):
        project.run("--", "npm", "run", script).event("started")
    status = project.reloader("status").stdout
    assert "npm:api" in status and "npm:web" in status


@pytest.mark.parametrize("options", [[], ["--warm"]])
def test_pdb_through_attach_in_tmux_survives_a_restart(detached: Project, options: list[str]) -> None:
    detached.write("app.py", "x = 6\nprint('up')\nbreakpoint()\npass")
    services = f'[service.api]\ncommand = "{PYTHON} app.py"\n[service.other]\ncommand = "echo up; sleep 600"'
    detached.write("reloader.toml", services.replace("command", 'ready = "log:up"\ncommand'))
    assert detached.reloader("run", "--detach", *options).returncode == 0
    tmux = f"tmux -S {detached.outside}/tmux"

    def expect(text: str) -> None:
        eventually(lambda: text in detached.sh(f"{tmux} capture-pane -p"), f"the pane to show {text!r}")

    detached.sh(f"{tmux} new -d '{RELOADER} attach api; echo code $?; sleep 600' >/dev/null 2>&1")
    try:
        expect("(Pdb)")
        detached.sh(f"{tmux} send-keys 'p [x * 7]' Enter")
        expect("[42]")
        if options:
            await_standby(detached, 2)
        detached.write("app.py", "x = 9\nprint('up again')\nbreakpoint()\npass")
        expect("up again")
        detached.sh(f"{tmux} send-keys 'p [x * 7]' Enter")
        expect("[63]")
        detached.sh(f"{tmux} send-keys C-]")
        expect("code 0")
        assert detached.reloader("wait").returncode == 0
    finally:
        detached.sh(f"{tmux} kill-server")


def test_a_daemon_of_the_build_can_write_after_reloader_has_gone(project: Project) -> None:
    daemon = "until [ -e ../go ]; do sleep 0.01; done; echo late && touch ../wrote"
    run = project.run("--build", f"setsid sh -c '{daemon}' &", "--", CHILD)
    run.start()
    run.stop()
    project.write("../go")
    eventually((project.outside / "wrote").exists, "the daemon to write")


def test_logs_loses_nothing_to_a_slow_reader(project: Project) -> None:
    tables = "".join(f"[service.s{number}]\n" for number in range(3))
    project.write("reloader.toml", f'command = "seq 40000; sleep 600"\n{tables}')
    run = project.run()
    eventually(lambda: sum(line.endswith("| 40000") for line in run.lines.items) == 3, "all output")
    assert project.sh(f"{RELOADER} logs | (sleep 5.5; grep -c '| 40000')") == "3\n"
