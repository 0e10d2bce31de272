"""One line that names the cause, the contract's exit code, and nothing left in the project."""

import os
import time

import pytest
from harness.project import Project
from harness.system import CHILD, RELOADER

# Root without its privileges, or any other user as they are.
UNPRIVILEGED = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []


def refused(project: Project, *arguments: str, code: int = 2, folder: str = ".") -> str:
    before = sorted(project.root.rglob("*"))
    done = project.call(*UNPRIVILEGED, RELOADER, *arguments, folder=folder)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (code, "", 1), done.stderr
    assert sorted(project.root.rglob("*")) == before
    return done.stderr


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("", "reloader --help"),
        ("rnu", 'did you mean "run"?'),
        ("./server", "reloader run [OPTIONS] -- COMMAND"),
        ("run", "nothing to run"),
        ("run --", "the command is empty"),
        ("run --wacth src -- true", 'unknown option "--wacth"; did you mean "--watch"?'),
        ("run --watch -- true", "--watch"),
        ("run -e py python3 app.py", "reloader run -e py -- python3 app.py"),
        ("run python3 -m http.server", "reloader run -- python3 -m http.server"),
        ("run sh -c true", "reloader run -- sh -c true"),
        ("run --interval 5 -- true", '--interval: "5" needs a unit, as in 5ms or 5s'),
        ("run --interval 0ms -- true", "too short"),
        ("run --debounce soon -- true", "not a duration"),
        ("run --signal TREM -- true", "not a signal"),
        ("run --on-failure restrat -- true", 'did you mean "restart"?'),
        ("run --env A -- true", "not NAME=VALUE"),
        ("run --env-file nothing -- true", "No such file"),
        ("run --ready soon -- true", "none of port,"),
        ("run --ready https://localhost/ -- true", "not an http:// URL"),
        ("run --proxy 70000 -- true", "1 to 65535"),
        ("run --proxy 8000 --listen 8000 -- true", "twice"),
        ("run --proxy 8000 --ready tcp:8000 -- true", "the proxy's"),
        ("run -c nothing.toml", "cannot read"),
        ("smoke --reloads -1 -- true", "whole number"),
        ("explain", "needs PATH"),
        ("status a b", 'unexpected "b"'),
        ("completions tcsh", "bash, zsh, fish"),
    ],
)
def test_bad_usage(project: Project, arguments: str, words: str) -> None:
    assert words in refused(project, *arguments.split())


@pytest.mark.parametrize(
    "text, words",
    [
        ('wacth = "src"', ':1:1: unknown key "wacth"; did you mean "watch"?'),
        ("watch = [1, true]", ":1:13: watch takes a string"),
        ("poll = 1", ":1:8: poll must be true or false"),
        ("interval = 500", ':1:12: interval: "500" needs a unit'),
        ("command = []", ":1:11: command: the command is empty"),
        ("command = server", "reloader.toml:1:11: "),
        ("[[)x]]", "reloader.toml:1:3: "),
        ('check = "true"', "belongs under [smoke]"),
        ('[smoke]\nwatch = "src"', ':2:1: the key "watch" belongs above'),
        ('[rule]\nmatch = "x"', "written [[rule]]"),
        ('[[rule]]\nrun = "x"', "needs a match"),
        ('[[rule]]\nmatch = "x"\nthen = "reload"', ":3:8: then: "),
        ("[service.a]", "[service.a] has no command"),
        ('[service.a]\nafter = "bb"\n[service.b]', ':2:9: after: no service is called "bb"; did you mean "b"?'),
        ('[service.a]\nafter = "b"\n[service.b]\nafter = "a"', "wait for each other: a -> b -> a"),
        ('command = "true"\ncwd = "nowhere"', ":2:7: cwd: there is no folder"),
        pytest.param("#" * (1 << 20) + "\n", "limit of 1 MiB", id="too large"),
        pytest.param("a = " + "[" * 33 + "]" * 33, "limit of 32 levels", id="too deep"),
        pytest.param("a." * 400_000 + "a = 1", "limit of 32 levels", id="too many dots"),
    ],
)
def test_bad_configuration(project: Project, text: str, words: str) -> None:
    project.write("reloader.toml", text)
    assert words in refused(project, "run")


def test_commands_that_cannot_run(project: Project) -> None:
    project.write("plain", "#!/bin/sh\n")
    project.write("windows", b"#!/bin/sh\r\n", executable=True)
    project.write("folder/file")
    assert "no such file" in refused(project, "run", "--", "./missing", code=127)
    assert "write ./plain" in refused(project, "run", "--", "plain", code=127)
    assert "chmod +x ./plain" in refused(project, "run", "--", "./plain", code=126)
    assert "it is a folder" in refused(project, "run", "--", "./folder", code=126)
    assert "CRLF" in refused(project, "run", "--", "./windows", code=127)
    project.write("reloader.toml", 'command = "missing --flag"')
    assert project.reloader("run").returncode == 127


def test_an_unreadable_folder_is_an_error_if_named_and_else_a_warning_until_it_is_readable(project: Project) -> None:
    locked = project.write("locked/file", "1").parent
    locked.chmod(0)
    done = project.call(*UNPRIVILEGED, RELOADER, "run", "-w", "locked", "--", CHILD)
    assert done.returncode == 2 and "locked: Permission denied; fix its permissions" in done.stderr
    run = project.run_child(through=UNPRIVILEGED)
    run.notice("locked: Permission denied; fix that, or leave it out with --ignore")
    project.expect_no_restart(run)
    time.sleep(1.2)  # Until the periodic check has stopped listing the parent, which would find it too.
    locked.chmod(0o755)
    assert run.start().changed == ["locked/file"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_another_users_config_further_up_is_refused(project: Project) -> None:
    project.git_init()
    project.write("sub/file")
    os.chown(project.write("reloader.toml", 'command = "true"'), 65534, 65534)
    assert "belongs to another user" in refused(project, "run", folder="sub")


def test_outside_git_no_config_is_looked_for_further_up(project: Project) -> None:
    project.write("../reloader.toml", 'command = "true"')
    assert "nothing to run" in refused(project, "run")
