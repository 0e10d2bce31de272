"""--build, rules and the reload signal."""

import os
import signal

import pytest
from apps import CMAKE, LINK_SERVER, MAKEFILE, say_in_cpp
from harness.project import Project
from harness.system import CHILD, PYTHON, STATIC_CHILD, eventually, get, is_alive


def test_the_old_server_answers_through_a_failed_cmake_build(each_mode: Project) -> None:
    project = each_mode
    project.write("CMakeLists.txt", CMAKE)
    say_in_cpp(project, "one")
    project.sh("cmake -B build")
    run = project.run("--build", "cmake --build build", "--", "build/server")
    port = run.port()
    project.write("answer.cpp", "oops")
    run.event("build_started")
    assert get(port) == "one"
    failure = run.event("build_finished")
    assert failure["message"].endswith("old code is still running") and run.events.items[-1] == failure
    assert get(port) == "one"
    waited = project.reloader("wait")
    assert waited.returncode == 1 and "oops" in waited.stderr and "error" in waited.stderr
    say_in_cpp(project, "two")
    assert get(run.port()) == "two"
    assert (len(run.all("build_started")), len(run.all("started"))) == (3, 2)


def test_an_in_tree_make_gives_one_build_and_one_restart_and_none_for_a_comment(each_mode: Project) -> None:
    project = each_mode
    project.write("Makefile", MAKEFILE)
    say_in_cpp(project, "one")
    run = project.run("--build", "make", "--", "./server")
    assert get(run.port()) == "one"
    say_in_cpp(project, "two")
    assert get(run.port()) == "two"
    project.sh("echo '// a comment' >> answer.cpp")
    run.event("kept")
    assert project.reloader("wait").returncode == 0
    assert (len(run.all("build_started")), len(run.all("started"))) == (3, 2)
    project.write("template.html", "not compiled")
    run.event("started")


def test_generated_sources_trigger_no_further_build(each_mode: Project) -> None:
    project = each_mode
    project.write("word.in", "one")
    project.write(
        "build.sh",
        f"""
        rm -rf gen; mkdir -p draft/deep
        echo "const char* answer() {{ return \\"$(cat word.in)\\"; }} // $$" > draft/deep/answer.cpp
        mv draft gen; date +%N > stamp; sed -i s/^/x/ stamp; cp stamp copy; ln -sf stamp link
        c++ gen/deep/answer.cpp {LINK_SERVER} -o server
        """,
    )
    run = project.run("--build", "sh build.sh", "--", "./server")
    assert get(run.port()) == "one"
    project.write("word.in", "two")
    assert get(run.port()) == "two"
    assert project.reloader("wait").returncode == 0
    assert (len(run.all("build_started")), len(run.all("started"))) == (2, 2)


def test_data_that_a_compiled_source_generates_restarts_an_unchanged_executable(each_mode: Project) -> None:
    each_mode.write("gen.c", "one")
    run = each_mode.run("--build", f"cp -u {CHILD} child; cp gen.c app.txt", "--", "./child")
    run.start("one")
    each_mode.write("gen.c", "two")
    run.start("two")


def test_a_daemon_of_the_build_can_still_write(project: Project) -> None:
    os.mkfifo(project.outside / "go")
    run = project.run_child("--build", "(cat ../go; echo still here) &")
    project.write("../go")
    run.line("still here")


def test_a_rule_that_is_corrected_in_the_file_runs_for_the_change_that_failed(project: Project) -> None:
    rule = '[[rule]]\nmatch = "*.scss"\nrun = "{} a.scss a.css"\nthen = "browser"'
    project.write("reloader.toml", rule.format("typo"))
    run = project.run_child("--ready", "alive:1ms")
    project.write("a.scss", "2")
    run.event("build_finished", ok=False)
    project.write("reloader.toml", rule.format("cp"))
    assert project.reloader("wait").returncode == 0
    assert (project.root / "a.css").read_text() == "2" and len(run.all("started")) == 1


def test_a_save_cancels_the_build_with_all_its_processes(each_mode: Project) -> None:
    build = 'if grep -q slow app.txt; then (setsid sleep 600 & echo "compiler $!"); sleep 600; fi'
    run = each_mode.run_child("--build", build)
    each_mode.write("app.txt", "slow")
    compiler = int(run.line("compiler").split()[1])
    each_mode.write("app.txt", "quick")
    run.event("build_cancelled")
    assert run.start().content == "quick" and not is_alive(compiler)


def test_a_source_saved_while_it_is_compiled_ends_up_in_the_product(each_mode: Project) -> None:
    # The "compiler" reads the source, which is then saved, and writes its object before it can be cancelled.
    project = each_mode
    project.write("source", "one")
    project.write(
        "Makefile",
        "app.txt: source\n"
        '\t@text=$$(cat source); if [ "$$text" = two ]; then echo has read; cat ../go; fi; echo "$$text" > $@\n',
    )
    os.mkfifo(project.outside / "go")
    run = project.run("--build", "make", "--", CHILD)
    run.start("one")
    project.write("source", "two")
    run.line("has read")
    with open(project.outside / "go", "w"):
        run.send(signal.SIGSTOP)
        project.write("source", "six")
    eventually(lambda: (project.root / "app.txt").read_text() == "two\n", "the outdated object")
    project.sh("make -q")
    run.send(signal.SIGCONT)
    run.start("six")


def test_a_failed_first_build_waits_for_the_fix(project: Project) -> None:
    run = project.run("--build", f"cp {CHILD} $(cat name)", "--", "./child")
    assert run.event("build_finished")["message"].endswith("waiting for a change")
    project.write("name", "child")
    run.start()


def test_a_daemon_of_the_build_is_let_go(project: Project) -> None:
    run = project.run_child("--build", 'sleep 600 & echo "daemon $!"')
    daemon = int(run.line("daemon").split()[1])
    try:
        run.stop()
        assert is_alive(daemon)
    finally:
        os.kill(daemon, signal.SIGKILL)


def test_a_generator_that_the_shim_cannot_see_does_not_cancel_builds_for_ever(project: Project) -> None:
    build = f"SCRIBBLE=generated timeout 0.3 {STATIC_CHILD} > /dev/null; true"
    run = project.run("--build", build, "--", CHILD)
    run.notice("generated changes with each build; if that is what writes it, add: -i /generated")
    run.start()


def test_rules_choose_the_action_and_the_first_match_wins(each_mode: Project) -> None:
    project = each_mode
    project.write(
        "reloader.toml",
        """
        build = "echo building"
        [[rule]]
        match = ["static/**/*.scss"]
        run = "cp static/app.scss static/app.css"
        then = "browser"
        [[rule]]
        match = ["static/", "*.md"]
        then = "nothing"
        [[rule]]
        match = "app.txt"
        """,
    )
    project.write("static/app.scss", "1")
    run = project.run_child()
    project.write("static/app.scss", "2")
    assert run.event("refreshed")["styles_only"]
    assert (project.root / "static/app.css").read_text() == "2"
    project.write("static/logo.svg", "1")
    project.write("README.md", "1")
    project.write("app.txt", "two")
    start = run.start()
    assert (start.generation, start.changed) == (2, ["app.txt"])
    assert run.lines.items.count("building") == 1
    project.write("other", "1")
    run.start()
    assert run.lines.items.count("building") == 2


def test_a_failed_rule_is_run_again_before_the_next_start(project: Project) -> None:
    project.write("reloader.toml", '[[rule]]\nmatch = "*.in"\nrun = "test -e ../ok && cp word.in app.txt"')
    run = project.run_child()
    project.write("word.in", "two")
    run.event("build_finished", ok=False)
    project.write("../ok")
    project.write("other", "1")
    assert run.start().content == "two"


@pytest.mark.parametrize("command", [f'["{PYTHON}", "main.py"]', f'"cd . && {PYTHON} main.py"'])
def test_the_reload_signal_replaces_a_restart_except_for_a_new_environment(project: Project, command: str) -> None:
    project.write(
        "main.py",
        """
        import signal, time
        signal.signal(signal.SIGHUP, lambda *_: print("reread", open("app.txt").read()))
        print("up")
        while True: time.sleep(0.02)
        """,
    )
    project.write("vars", "A=1")
    project.write("reloader.toml", f'command = {command}\nreload-signal = "HUP"\nenv-file = "vars"')
    run = project.run()
    run.line("up")
    project.write("app.txt", "two")
    assert run.line("reread") == "reread two"
    assert len(run.all("started")) == 1
    project.write("vars", "A=2")
    run.event("started", generation=2)


def test_a_child_that_dies_of_the_reload_signal_is_started_again(project: Project) -> None:
    run = project.run_child("--reload-signal", "HUP")
    project.write("app.txt", "two")
    run.start("two")
