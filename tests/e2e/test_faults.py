"""Trouble in the system is survived, or is a clear error."""

import os
import resource
import shutil
import signal
import time

import pytest
from harness.project import Project
from harness.system import AS_NOBODY, CHILD, RELOADER, SANITIZED, SERVER, eventually, free_port, get

NO_IPV6 = """
    #include <errno.h>
    #include <sys/socket.h>
    #include <sys/syscall.h>
    #include <unistd.h>
    int socket(int family, int type, int protocol) {
        return family == AF_INET6 ? (errno = EAFNOSUPPORT, -1) : syscall(SYS_socket, family, type, protocol);
    }
"""


@pytest.mark.parametrize("redirect", [">&- 2>&- <&-", "> /dev/full 2>&1", "> >(true) 2>&1"])
def test_closed_full_or_unread_output_does_not_stop_supervision(project: Project, redirect: str) -> None:
    port = free_port()
    through = ["bash", "-c", f'exec "$@" {redirect}', "bash"]
    project.run("--build", "echo noise", "--env", f"PORT={port}", "--", SERVER, through=through)
    while "nothing is running" in project.reloader("wait").stderr:
        assert project.instances[0].process.poll() is None
    project.write("app.txt", "two")
    assert project.reloader("wait").returncode == 0 and get(port) == "two"


def test_a_full_disk_is_a_clear_error_and_leaves_no_half_file(project: Project) -> None:
    script = f"""
        mount -t tmpfs -o size=4k none full; cd full; head -c 4096 /dev/zero > fill
        {RELOADER} init; echo "init $? $(ls)"
        {RELOADER} smoke -q --junit report --check true -- {SERVER}; echo "smoke $?"
    """
    (project.root / "full").mkdir()
    done = project.call("unshare", "-Urm", "sh", "-c", script)
    assert done.stdout == "init 1 fill\nsmoke 1\n" and done.stderr.count("No space left on device") == 2


@pytest.mark.skipif(SANITIZED, reason="the sanitizers need descriptors of their own")
def test_with_descriptors_used_up_no_change_is_lost(project: Project) -> None:
    run = project.run_child()
    limit = resource.prlimit(run.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(run.pid, resource.RLIMIT_NOFILE, (3, limit[1]))  # The standard streams have all three.
    project.write("app.txt", "two")
    project.write("new/file", "1")
    run.notice("Too many open files")
    resource.prlimit(run.pid, resource.RLIMIT_NOFILE, limit)
    run.start("two")
    project.write("new/file", "2")
    run.starts.next(lambda start: "new/file" in start.changed, "the new folder's file")


def test_a_failing_fork_is_reported_and_tried_again(project: Project) -> None:
    # The limit on processes does not bind root, so root becomes someone who can only reach the same files.
    as_user = AS_NOBODY if os.geteuid() == 0 else ""
    project.environment["TMPDIR"] = str(project.outside)
    run = project.run_child(through=as_user.split())
    prlimit = f"{as_user} prlimit --pid {run.pid} --nproc"
    limit = project.sh(f"{prlimit} --output SOFT --noheadings").strip()
    project.sh(f"{prlimit}=0:")
    project.write("app.txt", "two")
    run.notice("cannot start a process: Resource temporarily unavailable")
    project.sh(f"{prlimit}={limit}:")
    run.start("two")


@pytest.mark.parametrize("how", ["deleted", "renamed"])
def test_the_project_folder_can_go_and_come_back(each_mode: Project, how: str) -> None:
    project = each_mode
    run = project.run_child()
    if how == "deleted":
        shutil.rmtree(project.root)
    else:
        project.root.rename(project.outside / "renamed")
    run.notice(f"cannot enter {project.root}: No such file or directory")
    project.write("app.txt", "back")
    run.start("back")
    project.write("app.txt", "again")
    run.start("again")


@pytest.mark.parametrize("offset", [86400 * 365, -86400 * 365])
def test_times_far_from_now_change_nothing(each_mode: Project, offset: int) -> None:
    os.utime(each_mode.write("odd.txt", "1"), (time.time() + offset,) * 2)
    run = each_mode.run_child()
    each_mode.expect_no_restart(run)
    each_mode.write("odd.txt", "2")
    assert run.start().changed == ["odd.txt"]


@pytest.mark.skipif(SANITIZED, reason="the sanitizers must be loaded first")
def test_a_stepped_wall_clock_changes_nothing(each_mode: Project) -> None:
    project = each_mode
    clock = project.write("../clock", "+0")
    project.environment.update(FAKETIME_TIMESTAMP_FILE=str(clock), FAKETIME_NO_CACHE="1", NO_FAKE_STAT="1")
    faketime = ["faketime", "--exclude-monotonic", "-f", "+0", "env", "-u", "FAKETIME"]
    library = project.call(*faketime, "printenv", "LD_PRELOAD").stdout.strip()
    run = project.run_child("--env", "LD_PRELOAD=", through=["env", f"LD_PRELOAD={library}", "DONT_FAKE_MONOTONIC=1"])
    for generation, step in enumerate(["+1d", "-1d"], start=2):
        project.write("../draft", step).rename(clock)  # libfaketime gives up on a half-written file.
        project.write("app.txt", step)
        assert run.start(step).generation == generation
        assert abs(run.event("changed")["time"] - time.time()) > 80_000


def test_a_stopped_keeper_does_not_hang_the_stop(project: Project) -> None:
    run = project.run("--", "sh", "-c", f"echo freezing; kill -STOP 0; {CHILD}")
    run.line("freezing")
    project.write("app.txt")
    run.line("freezing")


def test_a_git_that_hangs_is_given_up_and_does_not_make_reloader_deaf(project: Project) -> None:
    project.git_init()
    project.write(
        "../bin/git", "#!/bin/bash\ngrep SigBlk /proc/self/status > ../mask; mv ../mask ../asked; sleep 600", True
    )
    project.environment["PATH"] = f"{project.outside}/bin:{project.environment['PATH']}"
    asked = project.outside / "asked"
    run = project.run("--", CHILD)
    eventually(asked.exists, "git to be asked")
    assert run.stop() == -signal.SIGTERM and not project.survivors()
    assert int(asked.read_text().split()[1], 16) & 1 << signal.SIGINT - 1 == 0
    project.run_child()


def test_localhost_can_be_held_where_the_kernel_has_no_ipv6(project: Project) -> None:
    port = free_port()
    project.write("../hosts", "::1 localhost\n127.0.0.1 localhost")
    project.write("../no_ipv6.c", NO_IPV6)
    project.sh("cc -shared -fPIC ../no_ipv6.c -o ../no_ipv6.so")
    script = f'mount --bind ../hosts /etc/hosts; ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD={project.outside}/no_ipv6.so exec "$@"'
    project.run(
        "--proxy", f"localhost:{port}", "--", SERVER, through=["unshare", "-Urm", "sh", "-ec", script, "sh"]
    ).event("ready")
    assert get(port) == ""
