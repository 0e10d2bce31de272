"""--warm is as right as a cold start."""

import os
import random
import signal
import time

import pytest
from apps import NODE, say, start_django_project, write_apps, write_django_view
from harness.instance import Event, Instance
from harness.project import Project
from harness.standby import await_standby
from harness.system import PYTHON, STATIC_CHILD, eventually, free_port, get, is_alive
from harness.terminal import Terminal

SERVER = """
    import http.server, os, glob, socketserver
    import early, words
    parts = [open(name).read() for name in sorted(glob.glob("parts/*"))]
    try:
        import optional
    except ImportError:
        optional = None
    import late
    ANSWER = repr((early.A, words.A, late.A, parts, optional and optional.A, os.environ.get("A"))).encode()

    class Page(socketserver.StreamRequestHandler):
        def handle(self):
            while self.rfile.readline().strip():
                pass
            self.wfile.write(b"HTTP/1.0 200 OK\\r\\n\\r\\n" + ANSWER)

    socketserver.TCPServer(("127.0.0.1", 0), Page).serve_forever()
"""


def restart(project: Project, run: Instance) -> Event:
    generation = run.all("started")[-1]["generation"] + 1
    await_standby(project, generation)
    run.send(signal.SIGUSR1)
    return run.event("started", generation=generation)


def current_answer(project: Project, run: Instance) -> str:
    done = project.reloader("wait")
    assert done.returncode == 0, done.stderr
    return get(run.all("ready")[-1]["port"])


@pytest.mark.parametrize(
    "command",
    [
        f"-- {PYTHON} app.py",
        "-- node app.js",
        "-- npm start",
        "--build true -- node app.js",
        "--proxy PORT -- node app.js",
        "--listen PORT -- node app.js",
        "--listen PORT -- gunicorn wsgi:app",
    ],
)
def test_a_file_that_was_edited_before_restarts_warm(project: Project, command: str) -> None:
    write_apps(project)
    project.write("package.json", '{"scripts": {"start": "node app.js"}}')
    run = project.run("--warm", *command.replace("PORT", str(free_port())).split())
    run.event("ready")
    name, text = ("words.js", "module.exports = {!r}") if " n" in command else ("words.py", "ANSWER = {!r}")
    for generation in (2, 3, 4):
        await_standby(project, generation)
        project.write(name, text.format(str(generation)))
        assert current_answer(project, run) == str(generation)
    assert [event["warm"] for event in run.all("started")][2:] == [True, True]


def test_django_is_warm_from_the_file_that_was_saved_last_and_cold_for_another(project: Project) -> None:
    start_django_project(project)
    run = project.run("--warm", "--", PYTHON, "manage.py", "runserver", "--noreload", str(free_port()))
    run.event("ready")
    await_standby(project, 2)
    write_django_view(project, "two")
    assert current_answer(project, run) == "two"
    run.notice("warm, from site1/urls.py on")
    await_standby(project, 3)
    project.sh("echo 'DEBUG = True' >> site1/settings.py")
    run.notice("cold: the standby had already looked at site1/settings.py")


def test_random_changes_at_random_moments_give_the_answers_of_a_cold_start(project: Project) -> None:
    dice = random.Random(14)
    values = {"early": 0, "words": 0, "late": 0, "env": 0}
    parts: dict[str, str] = {}
    optional = None
    project.write("app.py", SERVER)
    project.write("vars", "A=0")
    project.sh("mkdir parts ../site")
    for name in ("early", "words", "late"):
        project.write(f"{name}.py", "A = 0")
    run = project.run(
        "--warm", "--env-file", "vars", "--env", f"PYTHONPATH={project.outside}/site", "--", PYTHON, "app.py"
    )
    for number in range(1, 201):
        time.sleep(dice.choice([0, 0.1, 0.12, 0.14, 0.25]))
        kind = dice.choice(["early", "words", "words", "late", "late", "late", "env", "part", "install"])
        if kind == "part":
            name = dice.choice("abc")
            if parts.pop(name, None):
                os.remove(project.root / "parts" / name)
            else:
                project.write(f"parts/{name}", parts.setdefault(name, str(number)))
        elif kind == "install":
            project.write("../site/optional.py", f"A = {number}")
            optional = number
        else:
            values[kind] = number
            project.write(*(("vars", f"A={number}") if kind == "env" else (f"{kind}.py", f"A = {number}")))
        texts = [parts[name] for name in sorted(parts)]
        expected = (values["early"], values["words"], values["late"], texts, optional, str(values["env"]))
        assert current_answer(project, run) == repr(expected), number
    assert sum(event["warm"] for event in run.all("started")) > 10


@pytest.mark.parametrize(
    "effect",
    [
        "open('../log', 'a').write('x')",
        "os.system('printf x >> ../log')",
        "threading.Thread(target=lambda: open('../log', 'a').write('x')).start(); time.sleep(0.05)",
        "import sqlite3; db = sqlite3.connect('../db'); db.execute('begin exclusive'); open('../log', 'a').write('x')",
    ],
)
def test_effects_and_output_wait_for_the_turn(project: Project, effect: str) -> None:
    project.write("app.py", f"import os, threading, time\nimport words\n{effect}\nprint('up')\ntime.sleep(600)")
    project.write("words.py", "print('booting')")
    project.write("last.py")
    project.write("main.py", "exec(open('app.py').read().replace('time.sleep(600)', 'import last; time.sleep(600)'))")
    project.sh("sleep 0.02; touch last.py")
    run = project.run("--warm", "--ready", "log:up", "--", PYTHON, "main.py")
    run.event("ready")
    await_standby(project, 2)
    assert (project.outside / "log").read_text() == "x" and " ".join(run.lines.items).split() == ["booting", "up"]
    assert restart(project, run)["warm"]
    run.event("ready")
    assert (project.outside / "log").read_text() == "xx" and " ".join(run.lines.items).split() == ["booting", "up"] * 2


@pytest.mark.parametrize(
    "name, program",
    [
        (
            "app.py",
            "import threading, time; threading.Timer(1, print, ['too late']).start(); import words; print('up')",
        ),
        (
            "app.js",
            "setTimeout(() => console.log('too late'), 1000); require('./words'); setTimeout(() => console.log('up'), 20)",
        ),
    ],
)
def test_a_timeout_does_not_run_out_during_a_park(project: Project, name: str, program: str) -> None:
    project.write(name, program + ("; time.sleep(600)" if name == "app.py" else ""))
    project.sh("sleep 0.02")
    say(project, "one")
    run = project.run("--warm", "--ready", "log:up", "--", PYTHON if name == "app.py" else "node", name)
    run.line("too late")
    time.sleep(1)
    assert restart(project, run)["warm"]
    assert run.lines.next(bool, "a line") == "up"
    run.line("too late")


def test_a_warm_task_gets_the_changed_file_and_no_old_variable(project: Project) -> None:
    project.write("a.txt")
    script = 'echo "${RELOADER_CHANGED-unset} $(cat "$RELOADER_CHANGED_FILE")"'
    run = project.run("--warm", "--ready", "exit", "--", "sh", "-c", script)
    run.event("ready")
    await_standby(project, 2)
    project.write("a.txt", "two")
    assert run.line("a.txt") == "unset a.txt"


def test_a_warm_pytest_fails_with_the_new_test(project: Project) -> None:
    project.write("test_a.py", "def test_sum(): assert 1 + 1 == 2")
    run = project.run("--warm", "--ready", "exit", "--", PYTHON, "-m", "pytest", "-q")
    run.event("ready")
    await_standby(project, 2)
    project.write("test_a.py", "def test_sum(): assert 1 + 1 == 3")
    assert "assert (1 + 1) == 3" in project.reloader("wait").stderr
    assert run.all("started")[-1]["warm"]


def test_a_standby_that_dies_is_dropped_quietly_and_none_outlives_sigkill(project: Project) -> None:
    project.write("app.js", NODE)
    say(project, "one")
    run = project.run("--warm", "--", "node", "app.js")
    run.event("ready")
    (standby,) = await_standby(project, 2)
    os.kill(standby, signal.SIGKILL)
    eventually(lambda: not is_alive(standby), "the standby to die")
    say(project, "two")
    assert current_answer(project, run) == "two" and run.all("exited") == []
    await_standby(project, 3)
    run.send(signal.SIGKILL)
    eventually(lambda: not project.survivors(), "all to end")


def test_for_a_static_child_it_says_once_that_it_cannot_help(project: Project) -> None:
    run = project.run("--warm", "--ready", "alive:200ms", "--", STATIC_CHILD)
    run.notice("--warm cannot help")
    project.write("app.txt", "two")
    run.notice("cold: ")
    run.start("two")


def test_several_services_are_warm(project: Project) -> None:
    write_apps(project)
    project.write(
        "reloader.toml", f'warm = true\n[service.a]\ncommand = "node app.js"\n[service.b]\ncommand = "{PYTHON} app.py"'
    )
    run = project.run()
    eventually(lambda: len(await_standby(project, 2)) == 2, "two standbys")
    say(project, "two")
    assert project.reloader("wait").returncode == 0
    assert [get(event["port"]) for event in run.all("ready")[-2:]] == ["two", "two"]
    assert [event["warm"] for event in run.all("started")] == [False, False, True, True]


def test_pdb_works_in_a_warm_child(project: Project, terminal: Terminal) -> None:
    project.write("app.py", "print('first')")
    terminal.type(f"$R run --warm -- {PYTHON} app.py\n")
    terminal.expect("first")
    await_standby(project, 2)
    project.write("app.py", "x = 6\nbreakpoint()\npass")
    terminal.expect(r"warm(.|\n)*\(Pdb\) ")
    terminal.type("p x * 7\n")
    terminal.expect(r"42\s+\(Pdb\) ")


def test_a_standby_of_the_old_command_never_serves_an_edit_of_it(project: Project) -> None:
    project.write("app.py", "import sys; open('../ran', 'a').write(sys.argv[1])")
    config = f'warm = true\nready = "exit"\ncommand = ["{PYTHON}", "app.py", "WORD"]'
    project.write("reloader.toml", config.replace("WORD", "old,"))
    project.run()
    await_standby(project, 2)
    project.write("reloader.toml", config.replace("WORD", "new,"))
    assert project.reloader("wait").returncode == 0
    assert (project.outside / "ran").read_text() == "old,new,"
