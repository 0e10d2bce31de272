"""Never stale: everything that must restart, with the new content."""

import os
import shutil
import signal
from typing import Iterator

import pytest
from harness.project import Project
from harness.system import CHILD, PYTHON, count_watches, eventually, state_of

# Each saves $TEXT in app.txt. Where the real program is not run, its system calls are followed.
SAVES = {
    "in place": "echo $TEXT > app.txt",
    "rename": f"""{PYTHON} -c 'import os
with open("draft", "w") as file: print(os.environ["TEXT"], file=file)
os.rename("draft", "app.txt")'""",
    "vim": 'vim -es -u NONE -i NONE -c "set nocp writebackup bkc=no" -c "call setline(1, \\$TEXT)" -c wq app.txt',
    "emacs": 'emacs -Q --batch app.txt --eval "(progn (erase-buffer) (insert \\"$TEXT\\n\\") (save-buffer))"',
    "jetbrains": f"""{PYTHON} -c 'import os
with open("app.txt___jb_tmp___", "w") as file: print(os.environ["TEXT"], file=file)
os.rename("app.txt", "app.txt___jb_old___")
os.rename("app.txt___jb_tmp___", "app.txt")
os.remove("app.txt___jb_old___")'""",
    "vscode": f"""{PYTHON} -c 'import os
with open("app.txt", "r+") as file: file.truncate(0); print(os.environ["TEXT"], file=file, flush=True); os.fdatasync(file)'""",
    "sed": 'sed -i "s/.*/$TEXT/" app.txt',
    "rsync": "echo $TEXT > ../source; rsync -I ../source app.txt",
    "install": "echo $TEXT > ../source; install -m 644 ../source app.txt",
    "older copy": "echo $TEXT > ../source; touch -d 2001-01-01 ../source; cp -p ../source app.txt",
}


@pytest.mark.parametrize("editor", SAVES)
def test_each_way_of_saving_restarts_once_and_not_for_the_same_bytes(project: Project, editor: str) -> None:
    run = project.run_child()
    for generation, text in [(2, "two"), (3, "six")]:
        project.sh(f"export TEXT={text}; {SAVES[editor]}")
        start = run.start()
        assert (start.generation, start.content, start.changed) == (generation, text, ["app.txt"])
    project.sh(f"export TEXT=six; {SAVES[editor]}")
    project.expect_no_restart(run, start)


@pytest.mark.parametrize(
    "script, changed",
    [
        ("touch app.txt", ["app.txt"]),
        ("touch -d 2001-01-01 app.txt", ["app.txt"]),
        ("touch -r app.txt ../time; printf two > app.txt; touch -r ../time app.txt", ["app.txt"]),
        ("truncate -s 0 app.txt", ["app.txt"]),
        ("chmod +x app.txt", ["app.txt"]),
        ("rm app.txt", ["app.txt"]),
        ("echo x > ../twin; ln ../twin twin.txt", ["twin.txt"]),
        ("echo x > ../target; ln -s ../target link", ["link"]),
        ("mkdir -p a/b/c/d; echo x > a/b/c/d/new.txt", ["a/b/c/d/new.txt"]),
        ("mkdir ../in; echo x > ../in/x; mv ../in in", ["in/x"]),
        ("mv old ../gone", ["old/deep/x"]),
        ("rm -r old", ["old/deep/x"]),
    ],
)
def test_this_counts_as_a_change(each_mode: Project, script: str, changed: list[str]) -> None:
    each_mode.write("old/deep/x", "x")
    each_mode.write("app.txt", "one")
    each_mode.sh("touch -d 2020-01-01 app.txt")
    run = each_mode.run_child(content=None)
    each_mode.sh(script)
    assert run.start().changed == changed


def test_a_folder_that_is_replaced_or_renamed_stays_watched(each_mode: Project) -> None:
    project = each_mode
    project.write("src/deep/app.txt", "one")
    run = project.run_child("--env", "SHOW=src/deep/app.txt", content=None)
    for text, script in [("two", "rm -r src"), ("three", "mv src ../away"), ("four", "mv src lib")]:
        project.sh(f"{script}; mkdir -p src/deep; echo {text} > src/deep/app.txt")
        run.start(text)
        project.write("src/deep/app.txt", text + " again")
        run.start(text + " again")
    project.write("lib/deep/app.txt", "moved")
    run.starts.next(lambda start: "lib/deep/app.txt" in start.changed, "the renamed folder's file")


def test_a_folder_that_is_swapped_at_once_counts_without_the_periodic_check(project: Project) -> None:
    project.write("src/deep/app.txt", "one")
    project.write("../next/deep/app.txt", "two")
    run = project.run_child("--interval", "1h", "--env", "SHOW=src/deep/app.txt", content=None)
    run.send(signal.SIGSTOP)
    project.sh("mv src ../old; mv ../next src")
    run.send(signal.SIGCONT)
    run.start("two")
    project.write("src/deep/app.txt", "three")
    run.start("three")


def test_a_child_that_met_a_half_written_file_is_replaced_even_if_the_old_bytes_return(project: Project) -> None:
    run = project.run_child()
    with open(project.root / "app.txt", "w") as file:
        assert project.save_sentinel(run).content == ""
        file.write("one")
    run.start("one")


def test_a_save_counts_in_a_module_that_the_child_holds_open_for_writing(project: Project) -> None:
    project.write("app.txt", "one")
    run = project.run("--ready", "alive:100ms", "--", "sh", "-c", f"exec {CHILD} app.txt 7<>app.txt")
    run.event("ready")
    project.write("app.txt", "two")
    run.start("two")


def test_symlinks_are_followed_out_of_the_project_and_when_they_move(each_mode: Project) -> None:
    project = each_mode
    project.write("../v1/app.txt", "one")
    project.write("../v2/app.txt", "v2")
    project.write("../common/lib.txt", "1")
    project.sh("ln -s v1 ../current; ln -s ../current/app.txt app.txt; ln -s ../common shared; ln -s . self")
    run = project.run_child(content=None)
    project.sh("sed -i s/one/two/ ../v1/app.txt")
    assert run.start("two").changed == ["app.txt"]
    project.sh("ln -s v2 ../next; mv -T ../next ../current")
    run.start("v2")
    project.write("../v2/app.txt", "v3")
    run.start("v3")
    project.write("../common/lib.txt", "2")
    start = run.start()
    assert start.changed == ["shared/lib.txt"]
    project.write("../v1/app.txt", "no longer linked")
    project.expect_no_restart(run, start)


def test_with_ext_a_linked_folder_is_followed_through_a_time_when_it_is_missing(each_mode: Project) -> None:
    project = each_mode
    project.write("../v1/app.txt", "one")
    project.sh("ln -s ../v1 lib; ln -s ../notes notes")
    run = project.run_child("-e", "txt", "--env", "SHOW=lib/app.txt", content=None)
    project.sh("ln -sfn ../v2 lib")
    run.start("")
    for text in ("two", "three"):
        project.write("../v2/app.txt", text)
        start = run.start(text)
    project.write("../notes", "a file after all, and not a .txt")
    project.expect_no_restart(run, start)


def test_a_watched_path_that_does_not_exist_yet_is_waited_for(each_mode: Project) -> None:
    run = each_mode.run_child("-w", "later/src", "-w", "conf.yaml")
    run.notice("later/src does not exist yet")
    each_mode.write("later/src/x", "1")
    assert run.start().changed == ["later/src/x"]
    each_mode.write("conf.yaml", "1")
    assert run.start().changed == ["conf.yaml"]


def test_writes_that_give_no_event_are_found_by_the_periodic_check(project: Project) -> None:
    os.link(project.write("app.txt", "one"), project.outside / "link")
    run = project.run_child(content=None)
    (project.outside / "link").write_text("two")
    run.start("two")


def test_edits_of_ignore_rules_apply_live(each_mode: Project) -> None:
    project = each_mode
    project.git_init()
    project.write(".gitignore", "gen/\n")
    project.write("gen/app.txt", "one")
    run = project.run_child("-e", "txt", "--env", "SHOW=gen/app.txt", content=None)
    project.write(".gitignore", "")
    project.write("gen/app.txt", "two")
    run.start("two")
    project.write(".git/info/exclude", "gen/\n")
    project.reloader("wait", "nobody")  # Rescans.
    start = project.save_sentinel(run)
    project.write("gen/app.txt", "three")
    project.expect_no_restart(run, start)


@pytest.fixture
def bindfs(project: Project) -> Iterator[Project]:
    if not os.access("/dev/fuse", os.R_OK | os.W_OK):
        pytest.skip("this user cannot use FUSE")
    project.write("../backing/app.txt", "one")
    project.sh("mkdir mount; bindfs --no-allow-other ../backing mount")
    yield project
    project.sh("fusermount -uz mount")


def test_a_fuse_mount_is_polled_with_one_line_to_say_so(bindfs: Project) -> None:
    run = bindfs.run_child("--env", "SHOW=mount/app.txt", content=None)
    bindfs.write("../backing/app.txt", "two")
    run.start("two")
    bindfs.write("../backing/new/file", "x")
    assert run.start().changed == ["mount/new/file"]
    assert len(run.notices("is on FUSE")) == 1


@pytest.mark.parametrize("limit, message", [("watches=10", "watch limit"), ("instances=0", "cannot use inotify")])
def test_beyond_an_inotify_limit_folders_are_polled(project: Project, limit: str, message: str) -> None:
    for number in range(30):
        project.write(f"d{number:02}/file", "1")
    name, value = limit.split("=")
    script = f'echo {value} > /proc/sys/user/max_inotify_{name}; exec "$@"'
    run = project.run_child(through=["unshare", "-Ur", "sh", "-ec", script, "sh"])
    assert count_watches(run.pid) == int(value)
    for name in ("d00/file", "d29/file", "d29/new/file"):
        project.write(name, "2")
        assert run.start().changed == [name]
    assert len(run.notices(message)) == 1


def test_a_queue_overflow_rescans(project: Project) -> None:
    with open("/proc/sys/fs/inotify/max_queued_events") as file:
        flood = max(20_000, int(file.read()) // 2 + 1)
    project.write("old/x", "1")
    run = project.run_child("--interval", "1h")
    run.send(signal.SIGSTOP)
    eventually(lambda: state_of(run.pid) == "T", "reloader to stop")
    for number in range(flood):
        os.close(os.open(project.root / f"{number}.log", os.O_CREAT | os.O_WRONLY))
    project.write("app.txt", "two")
    project.write("new/x", "1")
    shutil.rmtree(project.root / "old")
    run.send(signal.SIGCONT)
    run.start("two")
    project.save_sentinel(run)
    assert {path for start in run.starts.items for path in start.changed} == {
        "app.txt",
        "new/x",
        "old/x",
        "sentinel.txt",
    }


@pytest.mark.parametrize(
    "words",
    [
        "-- {}",
        "--trace -- {}",
        "--env PYTHONPYCACHEPREFIX=../cache -- {}",
        "-- {} -X pycache_prefix=../cache",
        "-- env PYTHONPYCACHEPREFIX=../cache {}",
    ],
)
def test_python_runs_the_second_of_two_equal_saves_in_one_second(project: Project, words: str) -> None:
    project.write("main.py", "import words, time; print('says', words.WORD); time.sleep(600)")

    def save(word: str) -> None:
        draft = project.write("../draft", f"WORD = '{word}'")
        os.utime(draft, (1_700_000_000, 1_700_000_000))
        draft.rename(project.root / "words.py")

    save("aaa")
    run = project.run(*words.format(PYTHON).split(), "main.py")
    assert run.line("says") == "says aaa"
    for word in ("bbb", "ccc"):
        assert list(project.outside.rglob("words.*.pyc"))
        save(word)
        assert run.line("says") == f"says {word}"


def test_a_deep_edit_in_a_large_tree_counts_from_the_first_moment(each_mode: Project) -> None:
    for number in range(3000):
        each_mode.write(f"d{number % 50}/e{number % 7}/{number}.txt", "1")
    run = each_mode.run("--", CHILD)
    run.start()
    each_mode.write("d49/e3/2999.txt", "2")
    assert run.start().changed == ["d49/e3/2999.txt"]


def test_thousands_of_new_symlinks_in_one_folder_are_all_followed(each_mode: Project) -> None:
    for number in range(5000):
        each_mode.write(f"../store/{number}", "1")
    run = each_mode.run_child("--ready", "alive:1ms")
    for number in range(5000):
        (each_mode.root / f"link{number}").symlink_to(f"../store/{number}")
    assert each_mode.reloader("wait").returncode == 0
    each_mode.save_sentinel(run)
    each_mode.write("../store/4999", "2")
    assert run.start().changed == ["link4999"]


def test_linked_folders_are_followed_as_deep_as_the_kernel_does(project: Project) -> None:
    project.sh("mkdir ../d{1..41}; ln -s ../d1 l; for n in {1..40}; do ln -s ../d$((n + 1)) ../d$n/l; done")
    project.sh("touch ../d40/near ../d41/far; cat " + "l/" * 40 + "near; ! cat " + "l/" * 41 + "far")
    assert project.ls() == ["l/" * 40 + "near"]


def test_a_file_system_mounted_over_a_watched_folder_is_noticed(project: Project) -> None:
    project.write("src/app.txt", "one")
    run = project.run_child("--env", "SHOW=src/app.txt", content=None, through=["unshare", "-Urm"])
    inside = f"nsenter -t {run.pid} -U -m --preserve-credentials sh -ec"
    project.sh(f"{inside} 'mount -t tmpfs none {project.root}/src; echo two > {project.root}/src/app.txt'")
    run.start("two")
    project.sh(f"{inside} 'echo three > {project.root}/src/app.txt'")
    run.start("three")
