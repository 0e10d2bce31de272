"""Commands that are done when they exit, and other ways to be ready."""

import pytest
from apps import NODE, say
from harness.project import Project
from harness.system import CHILD, PYTHON

# It runs until it is let go, so that a test can act while it is busy.
HELD = 'echo "begun $(sort "$RELOADER_CHANGED_FILE" | xargs)"; until rm ../go 2>&-; do sleep 0.01; done; echo ended'
MIGRATION = f"""
    [service.migrate]
    command = '''{HELD}'''
    ready = "exit"
    watch = ["schema.sql"]
    [service.web]
    command = ["{CHILD}"]
    ready = "alive:10ms"
    after = ["migrate"]
    watch = ["app.txt"]
"""


def test_wait_passes_and_fails_with_pytest(project: Project) -> None:
    project.write("test_a.py", "def test_sum(): assert 1 + 1 == 2")
    run = project.run("--ready", "exit", "--", PYTHON, "-m", "pytest", "-q")
    run.event("started")
    assert project.reloader("wait").returncode == 0
    run.notice("passed in")
    project.write("test_a.py", "def test_sum(): assert 1 + 1 == 3")
    failed = project.reloader("wait")
    assert failed.returncode == 1 and "assert (1 + 1) == 3" in failed.stderr
    assert len(run.all("started")) == 2


def test_a_migration_comes_first_is_never_cut_short_and_does_not_rerun_for_its_dependant(project: Project) -> None:
    project.write("reloader.toml", MIGRATION)
    project.write("app.txt", "one")
    project.write("schema.sql", "1")
    run = project.run()
    run.line("begun")
    project.write("schema.sql", "2")
    run.notice("a change waits for it to exit")
    assert run.starts.items == []
    project.write("../go")
    run.line("ended")
    run.line("begun schema.sql")
    project.write("../go")
    run.start("one")
    project.write("app.txt", "two")
    run.start("two")
    assert [event["service"] for event in run.all("started")].count("migrate") == 2


@pytest.mark.parametrize("command, code", [("true", 0), ("echo bad schema; false", 1)])
def test_smoke_runs_a_migration_first(project: Project, command: str, code: int) -> None:
    project.write("reloader.toml", MIGRATION.replace(HELD, command))
    done = project.reloader("smoke")
    assert done.returncode == code, done.stderr
    assert ("\t1\t" in done.stdout) == (code == 0)


def test_a_run_that_is_cut_short_hands_on_its_paths_and_the_file_has_them_all(project: Project) -> None:
    run = project.run("--ready", "exit", "--postpone", "--", "sh", "-c", HELD)
    run.notice("waiting for a change")
    project.write("a.txt", "1")
    assert run.line("begun") == "begun a.txt"
    project.sh("for n in $(seq 150); do echo 1 > f$n.txt; done")
    run.lines.next(lambda line: line.startswith("begun a.txt") and len(line.split()) == 152, "all the paths")


def test_a_queued_change_waits_for_the_exit(project: Project) -> None:
    run = project.run("--on-busy", "Queue", "--", "sh", "-c", HELD)
    run.line("begun")
    project.write("a.txt", "1")
    run.notice("a change waits for it to exit")
    project.write("../go")
    run.line("ended")
    run.line("begun a.txt")


@pytest.mark.parametrize("path, code", [("/", 0), ("/missing.html", 1)])
def test_a_check_can_be_a_path_on_the_childs_port(project: Project, path: str, code: int) -> None:
    done = project.reloader("smoke", "--check", path, "--", PYTHON, "-m", "http.server", "-b", "127.0.0.1", "0")
    assert done.returncode == code, done.stderr


def test_a_failed_rule_is_not_called_a_build(project: Project) -> None:
    project.write("app.js", NODE)
    say(project, "one")
    project.write("reloader.toml", 'command = "node app.js"\n[[rule]]\nmatch = "*.scss"\nrun = "false"')
    project.run().event("ready")
    project.write("a.scss", "x")
    failed = project.reloader("wait")
    assert failed.returncode == 1 and "rule" in failed.stderr and "build" not in failed.stderr


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("run --ready cmd: -- true", "cmd:"),
        ("run --on-busy never -- true", "restart"),
        ("run --wach . -- true", 'did you mean "--watch"'),
        ("logs", "nothing is running"),
        ("attach", "needs a terminal"),
    ],
)
def test_bad_use_gets_one_line(project: Project, arguments: str, cause: str) -> None:
    done = project.reloader(*arguments.split())
    assert done.returncode != 0 and cause in done.stderr and len(done.stderr.splitlines()) == 1, done.stderr


def test_a_far_word_gets_no_suggestion(project: Project) -> None:
    assert "did you mean" not in project.reloader("run", "--wrap", "--", "true").stderr
