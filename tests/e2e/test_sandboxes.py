"""Kernels that lack or forbid some calls."""

import os

import pytest
from apps import NODE, say
from harness.project import Project
from harness.system import RELOADER, SANITIZED

IN_GVISOR = f"""
    set -e
    R={RELOADER}
    ask() {{ $R wait; curl -sS 127.0.0.1:8000; echo; }}
    $R smoke --check / --reloads 1 -- node app.js
    $R run --env PORT=8000 -- sh -c 'setsid sleep 600 & echo $! > ../stray; exec node app.js' >../log 2>&1 & pid=$!
    ask
    echo 'module.exports = "two"' > words.js
    ask
    echo x > README.md
    $R wait
    $R status --json | grep -o '"generation":[0-9]*'
    disown; kill -9 $pid
    while grep -qs 'State:.S' /proc/$(cat ../stray)/status || curl -s 127.0.0.1:8000 >/dev/null; do sleep 0.05; done
    echo nothing is left
"""


@pytest.mark.skipif(os.geteuid() != 0 or SANITIZED, reason="runsc needs root, and has no room for ASan")
def test_the_promises_hold_under_gvisor(project: Project) -> None:
    project.write("app.js", NODE)
    say(project, "one")
    project.write("../check.sh", IN_GVISOR)
    sandbox = f"runsc --root={project.outside}/runsc --ignore-cgroups --network=none do"
    output = project.sh(f"{sandbox} timeout -s KILL 25 bash ../check.sh 2>&1 | cat")
    assert output.splitlines()[-4:] == ["one", "two", '"generation":2', "nothing is left"], output


@pytest.mark.skipif(SANITIZED, reason="LeakSanitizer cannot run under strace")
@pytest.mark.parametrize("call", ["statx", "inotify_init1", "shmget"])
def test_an_edit_is_noticed_though_a_call_is_forbidden(project: Project, call: str) -> None:
    forbid = ["strace", "-D", "-o", "/dev/null", "-e", f"trace={call}", "-e", f"inject={call}:error=EPERM"]
    run = project.run_child(through=forbid)
    project.write("app.txt", "two")
    run.start("two")
