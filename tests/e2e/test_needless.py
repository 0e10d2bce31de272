"""Never needless: what must restart once, or not at all."""

import time

import pytest
from apps import start_django_project, write_django_view
from harness.project import Project
from harness.system import CHILD, PYTHON, STATIC_CHILD, count_watches, eventually, free_port, get


@pytest.mark.parametrize(
    "script",
    [
        "touch .app.txt.swp .app.txt.swx 4913 app.txt~ '#app.txt#' app.txt.orig; ln -s user@host.1 .#app.txt",
        "mkdir -p out node_modules/x __pycache__ .idea; touch out/a node_modules/x/a __pycache__/a .idea/a x.gen",
        "touch a.o a.log a.pid db.sqlite3 db.sqlite3-journal a.db-wal core core.123",
        "mkdir -p any/lib; touch any/pyvenv.cfg any/lib/x.py",
        "mkdir -p b/CMakeFiles; touch b/Makefile b/CMakeCache.txt",
        "chmod g+w app.txt; ln app.txt ../twin; cat app.txt; mkdir empty; mkfifo pipe",
        "git add -A; git commit -qm all; git status",
        "touch .coverage .coverage.host.1 .syncthing.app.txt.tmp .unison.app.txt.1a.unison.tmp; mkdir .~tmp~; touch .~tmp~/a",
        "git add -A; git commit -qm all; git worktree add -q trees/other; echo two > trees/other/app.txt",
    ],
)
def test_this_is_no_change(each_mode: Project, script: str) -> None:
    each_mode.git_init()
    each_mode.write(".gitignore", "out/\n*.gen\n")
    run = each_mode.run_child()
    start = each_mode.save_sentinel(run)  # By now the files have been hashed.
    each_mode.sh(script)
    each_mode.expect_no_restart(run, start)


def test_an_allow_list_leaves_the_built_in_list_on(project: Project) -> None:
    project.git_init()
    project.write(".gitignore", "*\n!*/\n!src/**\n!*.txt\n")
    project.write("src/a.py")
    run = project.run_child()
    project.sh("mkdir src/node_modules; touch src/.a.py.swp src/a.py~ src/node_modules/x.txt '.#app.txt'")
    project.expect_no_restart(run)


def test_one_write_to_a_file_with_two_names_is_one_restart(each_mode: Project) -> None:
    each_mode.sh("printf one > app.txt; mkdir deep; ln app.txt deep/twin.txt")
    run = each_mode.run_child("--ready", "alive:1ms", content=None)
    each_mode.write("app.txt", "two")
    start = run.start("two")
    assert each_mode.reloader("wait").returncode == 0  # It looks at the other name.
    each_mode.expect_no_restart(run, start)


def test_a_new_linked_folder_and_a_save_are_one_restart(project: Project) -> None:
    project.write("../lib/a.txt")
    run = project.run_child("-e", "txt")
    (project.root / "lib").symlink_to("../lib")
    project.write("app.txt", "two")
    start = run.start()
    assert start.changed == ["app.txt", "lib", "lib/a.txt"]
    project.expect_no_restart(run, start)


def test_a_writer_that_pauses_in_mid_file_starts_no_child_on_half(each_mode: Project) -> None:
    run = each_mode.run_child()
    with open(each_mode.root / "app.txt", "w") as file:
        print("first half", end="", file=file, flush=True)
        each_mode.write("other.txt", "must wait too")
        time.sleep(0.7)
        print(" and second", file=file)
    start = run.start()
    assert (start.generation, start.content) == (2, "first half and second")
    each_mode.expect_no_restart(run, start)


def test_a_file_counts_only_when_its_last_writer_has_closed_it(project: Project) -> None:
    run = project.run_child()
    with open(project.root / "app.txt", "a") as slow:
        project.sh("printf ' two' >> app.txt; sleep 0.1")
        slow.write(" three")
    assert run.start().content == "one two three"


def test_an_endless_writer_neither_restarts_nor_blocks_other_changes(project: Project) -> None:
    run = project.run_child()
    with open(project.root / "endless.txt", "w") as file:
        print("more", file=file, flush=True)
        project.expect_no_restart(run)


def test_a_module_that_is_kept_open_counts_after_a_pause(project: Project) -> None:
    project.write("app.txt", "one")
    run = project.run("--", CHILD, "app.txt")
    run.start("one")
    with open(project.root / "app.txt", "w") as file:
        print("two", file=file, flush=True)
        assert run.start().content == "two"


def test_a_branch_switch_of_2000_files_is_one_restart(each_mode: Project) -> None:
    project = each_mode
    project.git_init()
    for branch, first in [("main", 0), ("other", 200)]:
        project.sh(f"git checkout -qB {branch}; rm -rf src")
        for number in range(first, first + 2000):
            project.write(f"src/{number // 50}/{number}.txt", f"{branch} {number}")
        project.write("app.txt", branch)
        project.sh(f"git add -A; git commit -qm {branch}")
    run = project.run_child(content=None)
    project.sh("git checkout -q main")
    start = run.start("main")
    assert start.generation == 2
    project.expect_no_restart(run, start)


def test_a_stale_git_lock_holds_nothing_for_long(project: Project) -> None:
    project.git_init()
    run = project.run_child()
    project.write(".git/index.lock")
    project.write("app.txt", "two")
    run.start("two")


def test_forty_saves_in_a_row_are_three_restarts_at_most(project: Project) -> None:
    run = project.run_child()
    for number in range(40):
        project.write("app.txt", str(number))
        time.sleep(0.02)
    assert run.start("39").generation <= 4


def test_a_fixed_debounce_merges_saves_that_lie_closer(project: Project) -> None:
    run = project.run_child("--debounce", "1.5s")
    project.write("app.txt", "two")
    time.sleep(0.4)
    project.write("app.txt", "three")
    assert run.start().content == "three"


@pytest.mark.parametrize("redirect", [">", ">>"])
def test_a_file_that_the_child_keeps_open_never_restarts_it(each_mode: Project, redirect: str) -> None:
    each_mode.write("sentinel.txt")
    script = f"exec 7{redirect}notes.txt; echo $$ >&7; {CHILD} & while echo more >&7; do sleep 0.01; done"
    run = each_mode.run("--", "sh", "-c", script)
    start = run.start()
    for _ in range(2):
        size = (each_mode.root / "notes.txt").stat().st_size
        eventually(lambda: (each_mode.root / "notes.txt").stat().st_size > size + 50, "more notes")
        each_mode.expect_no_restart(run, start)
        start = run.starts.items[-1]


def test_piping_the_output_into_the_tree_never_restarts(each_mode: Project) -> None:
    run = each_mode.run_child(through=["bash", "-c", 'exec "$@" > >(exec tee out.txt) 2>&1', "bash"])
    each_mode.expect_no_restart(run)
    each_mode.expect_no_restart(run, run.starts.items[-1])
    assert "sentinel.txt changed" in (each_mode.root / "out.txt").read_text()


def test_django_writing_its_database_never_restarts(project: Project) -> None:
    start_django_project(project)
    run = project.run("--", PYTHON, "manage.py", "runserver", "--noreload", str(free_port()))
    port = run.port()
    assert [get(port) for _ in range(3)] == ["one"] * 3
    write_django_view(project, "two")
    assert get(run.port()) == "two"
    assert [event["paths"] for event in run.all("changed")] == [["site1/urls.py"]]


@pytest.mark.parametrize("write", ["echo $$ > state", "echo $$ > draft; mv draft state", "echo > run-$$"])
def test_a_child_that_writes_at_each_start_settles_and_others_still_count(each_mode: Project, write: str) -> None:
    project = each_mode
    project.write("sentinel.txt")
    project.write("start.sh", f"{write}; exec {CHILD}")
    run = project.run("--ready", "alive:1s", "--", "sh", "start.sh")
    assert run.event("ready")["generation"] == 1
    project.expect_no_restart(run, run.starts.items[-1])
    run.event("ready")
    project.write("state", "by a person")
    assert run.start().changed == ["state"]


def test_a_loop_without_proof_is_slowed_down_and_no_source_is_advised_away(project: Project) -> None:
    run = project.run("--env", "SCRIBBLE=state.go", "--", STATIC_CHILD)
    assert run.notice("changes with each start")["message"] == "state.go changes with each start"
    seen = len(run.starts.items)
    eventually(lambda: len(run.starts.items) >= seen + 3, "the loop to go on")
    assert run.starts.items[seen + 2].time - run.starts.items[seen + 1].time >= 0.9


@pytest.mark.parametrize("child", [CHILD, STATIC_CHILD])
def test_a_person_who_saves_every_half_second_is_neither_muted_nor_slowed(project: Project, child: str) -> None:
    project.write("app.txt", "0")
    run = project.run("--", child)
    run.start()
    for number in range(1, 9):
        time.sleep(0.5)
        project.write("app.txt", str(number))
    # A save that was held back until the next would be missing.
    run.start("8")
    assert [start.content for start in run.starts.items] == list("012345678")


def test_an_ignored_folder_is_never_entered(project: Project) -> None:
    project.write(".gitignore", "big/\n")
    for number in range(100):
        project.write(f"big/{number}/file")
        project.write(f"node_modules/{number}/file")
    assert count_watches(project.run_child().pid) < 10


def test_a_source_that_was_saved_before_the_start_is_not_new_when_its_folder_changes(project: Project) -> None:
    project.write("other.py")
    project.sh("sleep 0.02; echo pass >> other.py")
    script = f"import os; os.listdir('.'); os.makedirs('__pycache__', exist_ok=True); os.execv('{CHILD}', ['child'])"
    run = project.run("--", PYTHON, "-SIc", script)
    run.start()
    project.expect_no_restart(run)
