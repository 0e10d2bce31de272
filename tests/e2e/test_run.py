"""The main job, on both back ends of the loop and with --poll."""

import json
import shutil
from typing import Optional

import pytest
from apps import LINK_SERVER, say, say_in_cpp, write_apps
from harness.project import Project
from harness.system import CHILD, PYTHON, SOURCE, free_port, get


def test_a_server_rebuilt_by_hand_in_an_ignored_folder_gives_the_new_answer(each_mode: Project) -> None:
    project = each_mode
    project.git_init()
    project.write(".gitignore", "build/\n")
    say_in_cpp(project, "one")
    rebuild = f"mkdir -p build; c++ answer.cpp {LINK_SERVER} -o build/server"
    project.sh(rebuild)
    run = project.run("--", "build/server")
    assert get(run.port()) == "one"
    for answer in ("two", "three"):
        say_in_cpp(project, answer)
        project.sh(rebuild)
        assert get(run.port()) == answer
    assert [event["paths"] for event in run.all("changed")] == [["build/server"]] * 2
    assert len(run.notices("has not been rebuilt")) <= 1


def test_a_rebuilt_library_outside_the_project_restarts_through_a_wrapper(each_mode: Project) -> None:
    project = each_mode
    rebuild = "c++ -shared -fPIC ../lib/answer.cpp -o ../lib/libanswer.so"
    say_in_cpp(project, "one", "../lib/answer.cpp")
    project.sh(f"{rebuild}; c++ {LINK_SERVER} -L../lib -lanswer -Wl,-rpath,{project.outside}/lib -o ../server")
    project.write("run.sh", "#!/bin/sh\n../server\n", executable=True)
    run = project.run("--", "./run.sh")
    assert get(run.port()) == "one"
    say_in_cpp(project, "two", "../lib/answer.cpp")
    project.sh(rebuild)
    assert get(run.port()) == "two"


def test_a_new_version_that_takes_over_a_librarys_link_restarts(each_mode: Project) -> None:
    project = each_mode
    for version, answer in enumerate(["one", "two"]):
        say_in_cpp(project, answer, "../lib/answer.cpp")
        project.sh(f"cd ../lib; c++ -shared -fPIC answer.cpp -Wl,-soname,liba.so.1 -o liba.so.1.{version}")
    project.sh("ln -s liba.so.1.0 ../lib/liba.so.1")
    project.sh(f"c++ {LINK_SERVER} ../lib/liba.so.1 -Wl,-rpath,{project.outside}/lib -o server")
    run = project.run("--", "./server")
    assert get(run.port()) == "one"
    project.sh("ln -sf liba.so.1.1 ../lib/liba.so.1")
    assert get(run.port()) == "two"


def test_tornado_waits_at_a_syntax_error_and_comes_back_with_the_fix(each_mode: Project) -> None:
    project = each_mode
    write_apps(project)
    port = free_port()
    run = project.run("--env", f"PORT={port}", "--", PYTHON, "app.py")
    assert get(run.port()) == "one"
    project.write("words.py", "ANSWER = 'two'\n")
    assert get(run.port()) == "two"
    project.write("words.py", "ANSWER = (\n")
    assert run.event("exited")["next"] == "wait"
    run.line("SyntaxError")
    say(project, "six")
    assert (run.port(), get(port)) == (port, "six")


def test_a_config_with_only_watch_narrows_the_command_line(each_mode: Project) -> None:
    project = each_mode
    project.write("reloader.toml", 'watch = ["src", "conf/*.yaml", "sentinel.txt"]')
    for name in ("src/a.txt", "conf/a.yaml", "conf/a.txt", "docs/a.txt"):
        project.write(name, "1")
    run = project.run_child()
    project.write("docs/a.txt", "2")
    project.write("conf/a.txt", "2")
    project.expect_no_restart(run)
    for name in ("src/a.txt", "conf/a.yaml", "conf/new.yaml"):
        project.write(name, "2")
        assert run.start().changed == [name]


def test_a_config_with_a_command_makes_bare_run_work_from_a_subfolder(each_mode: Project) -> None:
    project = each_mode
    project.git_init()
    project.write("reloader.toml", f'command = ["{CHILD}"]')
    project.write("app.txt", "one")
    project.write("sub/file")
    run = project.run(folder="sub")
    run.start("one")
    project.write("app.txt", "two")
    assert run.start("two").generation == 2


def test_arguments_reach_the_child_unchanged(each_mode: Project) -> None:
    arguments = ["[1,2]", "", "a b", "--", "-i", "--help", "$HOME", "'\"", "é\n"]
    show = "import json, sys; print('argv', json.dumps(sys.argv[1:]))"
    run = each_mode.run("-i", "[ab]", "--", PYTHON, "-c", show, *arguments)
    assert json.loads(run.line("argv ")[5:]) == arguments


def test_a_missing_executable_leaves_the_old_child_running(each_mode: Project) -> None:
    project = each_mode
    project.write("app.txt", "one")
    shutil.copy(CHILD, project.root / "child")
    run = project.run("--", "./child")
    run.start("one")
    (project.root / "child").unlink()
    project.write("app.txt", "two")
    run.notice("./child is missing; old code is running")
    assert not run.all("stopped")
    assert project.reloader("wait").returncode == 1
    shutil.copy(CHILD, project.root / "child")
    assert run.start("two").generation == 2


def test_a_compiled_source_does_not_restart_a_prebuilt_executable_and_says_so_once(project: Project) -> None:
    shutil.copy(CHILD, project.root / "child")
    project.write("main.cpp", "1")
    project.write("sentinel.txt")
    run = project.run("--ready", "alive:1ms", "--", "./child")
    run.event("ready")
    project.write("main.cpp", "2")
    run.notice("main.cpp changed, but the executable has not been rebuilt")
    assert "has not been rebuilt" in project.reloader("wait").stderr
    project.write("main.cpp", "3")
    project.expect_no_restart(run)
    project.sh(f"cp --remove-destination {CHILD} child")
    assert project.reloader("wait").returncode == 0
    assert len(run.notices("--build would do that")) == 1


def test_arguments_and_dotenv_are_watched_though_ignored_but_logs_are_not(each_mode: Project) -> None:
    project = each_mode
    project.write(".gitignore", ".env\nlocal/\n")
    for name in ("local/x.yaml", "local/out.log", "local/trace", "../common.conf", "sentinel.txt"):
        project.write(name, "0")
    arguments = ["--config=local/x.yaml", "local/out.log", "--log-file", "local/trace", "../common.conf"]
    run = project.run("-i", "local", "--", CHILD, *arguments)
    run.start()
    project.write("local/out.log", "2")
    project.write("local/trace", "2")
    project.expect_no_restart(run)
    for name in ("local/x.yaml", ".env", str(project.outside / "common.conf")):
        project.write(name, "2")
        assert run.start().changed == [name]


def test_an_ignored_file_that_a_failed_child_was_given_is_waited_for(project: Project) -> None:
    project.write(".gitignore", "dist/\n")
    run = project.run("--", PYTHON, "dist/app.py")
    run.event("exited")
    project.write("dist/app.py", "print('here')")
    run.line("here")


def test_env_files_are_read_at_each_start_and_a_broken_one_loses_nothing(each_mode: Project) -> None:
    project = each_mode
    project.write(".env", "C=never")
    project.write("../vars", "A=1\nB=file\n")
    show = 'echo "vars $A $B ${C:-unset}"; exec sleep 600'
    run = project.run("--env-file", "../vars", "--env", "B=flag", "--", "sh", "-c", show)
    assert run.line("vars ") == "vars 1 flag unset"
    project.write("../vars", "A='2\n")
    run.notice("vars:1: the quote ' is never closed; old code is running")
    project.sh("(sleep 0.2; echo A=2) > ../vars")
    assert run.line("vars ") == "vars 2 flag unset"


def test_the_hook_runs_before_the_stop_and_its_failure_does_not_matter(each_mode: Project) -> None:
    hook = 'echo "hook $RELOADER_CHANGED"; echo $$ > by-hook; exit 3'
    run = each_mode.run_child("--before-reload", hook)
    each_mode.write("app.txt", "two")
    assert run.line("hook ") == "hook app.txt"
    run.notice("before-reload failed (exited with code 3)")
    run.event("stopped")
    assert run.start("two").changed == ["app.txt"]


def test_a_hanging_hook_is_bounded_by_the_stop_timeout(project: Project) -> None:
    run = project.run_child("--before-reload", "sleep 600", "--stop-timeout", "200ms")
    project.write("app.txt", "two")
    run.notice("before-reload took over 200 ms")
    run.start("two")


def test_a_file_name_reaches_commands_and_the_log_only_as_text(project: Project) -> None:
    run = project.run("--log-format", "text", "--before-reload", "true", "--", CHILD)
    run.start()
    project.write("$(touch pwned)\x1b[2J\n\udcff", "x")
    assert run.line("changed") == "reloader: $(touch pwned)\\x1b[2J\\n\ufffd changed, restarting"
    run.start()
    assert not (project.root / "pwned").exists()


def test_each_restart_prints_its_cause_and_its_result(project: Project) -> None:
    write_apps(project)
    run = project.run("--log-format", "text", "--", PYTHON, "app.py")
    run.line("ready on")
    project.write("words.py", "ANSWER = 'two'\n")
    ready = run.line("ready on")
    assert run.lines.items[2:] == ["reloader: words.py changed, restarting", ready]
    assert ready.startswith("reloader: ready on http://127.0.0.1:")


def test_config_edits_apply_live_and_an_invalid_one_changes_nothing(each_mode: Project) -> None:
    project = each_mode
    project.write("other.txt", "other")
    project.write("reloader.toml", "")
    run = project.run_child("--ready", "alive:1ms")
    project.write("reloader.toml", 'ignore = "app.txt"')
    assert project.reloader("wait").returncode == 0
    run.notice("reloader.toml applied")
    project.write("reloader.toml", 'ignore = "app.txt"\nwacth = "x"')
    run.notice('reloader.toml:2:1: unknown key "wacth"; did you mean "watch"?')
    project.write("app.txt", "two")
    project.expect_no_restart(run)
    project.write("reloader.toml", 'env = { SHOW = "other.txt" }')
    assert run.start("other").generation == 3


@pytest.mark.parametrize("first", ["__attribute__((constructor)) void crash() { __builtin_trap(); }", None])
@pytest.mark.parametrize("found_by", ["rpath", "variable"])
def test_a_child_that_dies_at_once_of_a_broken_or_missing_library_comes_back_with_it(
    each_mode: Project, first: Optional[str], found_by: str
) -> None:
    project = each_mode
    rebuild = "c++ -shared -fPIC ../lib/answer.cpp -o ../lib/libanswer.so"
    say_in_cpp(project, "one", "../lib/answer.cpp")
    rpath = "-Wl,-rpath,'$ORIGIN/../lib'" if found_by == "rpath" else ""
    project.sh(f"{rebuild}; c++ {LINK_SERVER} -L../lib -lanswer {rpath} -o server")
    project.sh(f"echo '{first}' >> ../lib/answer.cpp; {rebuild}" if first else "rm ../lib/libanswer.so")
    run = project.run("--env", "LD_LIBRARY_PATH=" + ("" if rpath else "../lib"), "--", "./server")
    run.event("exited")
    say_in_cpp(project, "two", "../lib/answer.cpp")
    project.sh(rebuild)
    assert get(run.port()) == "two"


@pytest.mark.parametrize("removal", ["rm src/part.cpp", "rm -r src"])
def test_removing_a_compiled_source_leaves_a_prebuilt_executable_outdated(each_mode: Project, removal: str) -> None:
    each_mode.write("src/part.cpp", "1")
    shutil.copy(CHILD, each_mode.root / "child")
    each_mode.run("--ready", "alive:1ms", "--", "./child").event("ready")
    each_mode.sh(removal)
    waited = each_mode.reloader("wait")
    assert waited.returncode == 1 and "src/part.cpp changed, but the executable has not been" in waited.stderr
    each_mode.sh(f"cp --remove-destination {CHILD} child")
    assert each_mode.reloader("wait").returncode == 0


def test_a_configuration_with_every_key_of_the_first_format_opens(project: Project) -> None:
    project.write("reloader.toml", (SOURCE / "tests/e2e/format-1.toml").read_text())
    project.write("vars", "A=1")
    for name in ("src/a.py", "src/a.txt", "src/made/b.py"):
        project.write(name)
    listed = project.ls()
    assert "src/a.py" in listed and "src/a.txt" not in listed and "src/made/b.py" not in listed
