"""--trace watches exactly what the child has loaded."""

import os
import signal

import pytest
from harness.instance import Instance
from harness.project import Project
from harness.system import PYTHON, STATIC_CHILD

PYTHON_FILES = {
    "main.py": """
        import signal, sys, time
        sys.path.append("../sibling")
        import used, shared
        signal.signal(signal.SIGUSR2, lambda *_: print("lazy " + __import__("lazy").WORD))
        print(f"loaded {used.WORD} {shared.WORD}")
        while True: time.sleep(0.02)  # Python sleeps through a signal that comes just before a sleep.
    """,
}
NODE_FILES = {
    "main.js": """
        process.on("SIGUSR2", () => console.log("lazy", require("./lazy.js")));
        console.log("loaded", require("./used.js"), require("../sibling/shared.js"));
        setTimeout(() => {}, 600000);
    """,
}


def next_change(run: Instance) -> list[str]:
    return [os.path.basename(path) for path in run.event("changed")["paths"]]


@pytest.mark.parametrize("kind", ["cold python", "warm python", "node"])
def test_loaded_files_count_and_no_others(each_mode: Project, kind: str) -> None:
    project = each_mode
    extension, files, program = ("js", NODE_FILES, "node") if kind == "node" else ("py", PYTHON_FILES, PYTHON)

    def say(name: str, word: str) -> None:
        project.write(f"{name}.{extension}", f"module.exports = '{word}'" if kind == "node" else f"WORD = '{word}'")

    for name, text in files.items():
        project.write(name, text)
    for name in ("used", "unused", "lazy", "../sibling/shared"):
        say(name, "one")
    if kind == "warm python":
        project.sh(f"{PYTHON} -m compileall -q . ../sibling")
    run = project.run("--trace", "--ready", "log:loaded", "--", program, f"main.{extension}")
    run.event("ready")

    say("unused", "two")
    say("lazy", "second")
    project.write("README", "new")
    say("used", "two")
    assert next_change(run) == [f"used.{extension}"]
    run.line("loaded two one")
    run.event("ready")
    say("../sibling/shared", "two")
    assert next_change(run) == [f"shared.{extension}"]
    pid = run.event("started")["pid"]
    run.line("loaded two two")
    os.kill(pid, signal.SIGUSR2)
    run.line("lazy second")
    say("lazy", "three")
    assert next_change(run) == [f"lazy.{extension}"]


def test_a_file_that_is_no_longer_loaded_stops_counting(project: Project) -> None:
    project.write("main.py", "import old, time; print('up'); time.sleep(600)")
    project.write("old.py")
    run = project.run("--trace", "--ready", "log:up", "--", PYTHON, "main.py")
    run.event("ready")
    project.write("main.py", "import time; print('up'); time.sleep(600)")
    run.event("ready")
    project.write("old.py", "x = 1")
    assert project.reloader("wait").returncode == 0
    assert len(run.all("started")) == 2


def test_bytecode_that_went_stale_while_nobody_watched_is_not_left_running(project: Project) -> None:
    project.write("main.py", "import words, time; print('says ' + words.WORD); time.sleep(600)")
    source = project.write("words.py", "WORD = 'old'")
    project.sh(f"{PYTHON} -m compileall -q words.py")
    second = source.stat().st_mtime_ns // 10**9 * 10**9
    os.utime(next(project.root.rglob("words.*.pyc")), ns=(second, second))
    os.utime(project.write("words.py", "WORD = 'new'"), ns=(second + 1, second + 1))
    project.run("--trace", "--", PYTHON, "main.py").line("says new")


def test_while_the_child_fails_the_tree_is_watched(project: Project) -> None:
    project.write("main.py", "import missing, time; print('up'); time.sleep(600)")
    run = project.run("--trace", "--ready", "log:up", "--", PYTHON, "main.py")
    run.notice("the child has failed; watching the whole project")
    project.write("missing.py")
    run.notice("watching only traced files again")


def test_a_static_binary_falls_back_to_the_tree(project: Project) -> None:
    project.write("app.txt", "one")
    run = project.run("--trace", "--", STATIC_CHILD)
    run.start("one")
    project.write("app.txt", "two")
    run.start("two")
    assert len(run.notices("--trace cannot see what it reads; watching the whole project")) == 1
