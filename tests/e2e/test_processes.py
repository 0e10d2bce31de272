"""Stopping, exiting and leaving nothing behind."""

import os
import signal
import time

import pytest
from harness.project import Project
from harness.system import CHILD, PYTHON, RELOADER, SERVER, eventually, free_port, is_alive, state_of

SLOW_SERVER = """
    import os, signal, socket, sys, time
    signal.signal(signal.SIGTERM, lambda *_: (time.sleep(0.3), sys.exit(0)))
    listener = socket.create_server(("127.0.0.1", int(os.environ["PORT"])))
    while True: time.sleep(0.02)
"""

# The command, a child that ignores SIGTERM, and a daemon that does. Each start names who outlived the last.
FAMILY = """
    for pid in $(cat ../pids 2>/dev/null); do kill -0 "$pid" 2>/dev/null && echo "survivor $pid"; done
    trap '' TERM
    sleep 600 & echo "$$ $!" > ../pids
    (setsid sleep 600 & echo $! >> ../pids)
    echo "family $(cat ../pids | xargs)"
    wait
"""


def pids_in(line: str) -> list[int]:
    return [int(word) for word in line.split()[1:]]


def test_a_wrapper_that_exits_before_its_server_never_causes_a_taken_port(each_mode: Project) -> None:
    project = each_mode
    project.write("server.py", SLOW_SERVER)
    run = project.run("--env", f"PORT={free_port()}", "--", "sh", "-c", f"{PYTHON} server.py & wait")
    for number in range(3):
        run.event("ready")
        project.write("app.txt", str(number))
    run.event("ready")
    assert not run.all("exited") and not run.lines.items
    assert not any(event["killed"] for event in run.all("stopped"))


def test_stubborn_children_and_daemons_are_gone_before_the_next_start(each_mode: Project) -> None:
    each_mode.write("family.sh", FAMILY)
    run = each_mode.run("--stop-timeout", "100ms", "--", "sh", "family.sh")
    assert len(pids_in(run.line("family"))) == 3
    each_mode.write("app.txt", "1")
    assert run.event("stopped")["killed"]
    run.line("family")
    assert not [line for line in run.lines.items if "survivor" in line]


@pytest.mark.parametrize("whole_group", [False, True])
def test_nothing_survives_sigkill_of_reloader(each_mode: Project, whole_group: bool) -> None:
    each_mode.write("family.sh", FAMILY)
    run = each_mode.run("--", "sh", "family.sh")
    family = pids_in(run.line("family"))
    os.kill(-run.pid if whole_group else run.pid, signal.SIGKILL)
    run.process.wait()
    again = each_mode.run("--stop-timeout", "0s", "--", "sh", "family.sh")
    again.line("family")
    assert not any(map(is_alive, family))
    assert not [line for line in again.lines.items if "survivor" in line]


def test_a_daemon_gets_the_stop_signal_too(project: Project) -> None:
    run = project.run("--", "sh", "-c", f"(setsid {CHILD} &); sleep 600")
    run.start()
    project.write("app.txt", "1")
    assert not run.event("stopped")["killed"]


def test_a_stopped_child_is_woken_to_be_stopped(project: Project) -> None:
    run = project.run_child()
    os.kill(run.event("started")["pid"], signal.SIGSTOP)
    project.write("app.txt", "two")
    stopped = run.event("stopped")
    assert (stopped["signal"], stopped["killed"]) == ("SIGTERM", False)


def test_a_child_that_signals_its_group_does_not_reach_reloader(project: Project) -> None:
    run = project.run("--", "sh", "-c", "sleep 600 & kill -$((RELOADER_GENERATION == 1 ? 15 : 9)) 0")
    assert run.event("exited")["signal"] == "SIGTERM"
    project.write("app.txt", "1")
    assert run.event("exited")["signal"] == "SIGKILL"
    assert run.process.poll() is None


def test_a_detached_tmux_is_spared_with_a_line(project: Project) -> None:
    script = f"tmux -S ../tmux new-session -d 'sleep 600'; exec {CHILD}"
    run = project.run("--", "sh", "-c", script)
    run.start()
    try:
        run.stop()
        assert len(run.notices("leaving tmux: server")) == 1
        project.sh("tmux -S ../tmux has-session")
    finally:
        project.call("tmux", "-S", "../tmux", "kill-server")


def test_a_launcher_that_exits_after_its_server_is_ready_leaves_it_ready(project: Project) -> None:
    os.mkfifo(project.outside / "go")
    run = project.run("--", "sh", "-c", f'{SERVER} & echo "server $!"; cat ../go')
    run.event("ready")
    project.write("../go")
    run.event("exited")
    assert project.reloader("wait").returncode == 0
    os.kill(pids_in(run.line("server"))[0], signal.SIGKILL)
    run.notice("the daemon that it left has ended")
    assert project.reloader("wait").returncode == 1


def test_a_server_that_daemonizes_runs_until_the_next_change(project: Project) -> None:
    run = project.run("--env", f"PORT={free_port()}", "--env", "BOOT_MS=50", "--", "sh", "-c", f"setsid {SERVER} &")
    run.event("ready", generation=1)
    project.write("app.txt", "1")
    run.event("ready", generation=2)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_reloader_stops_its_child_and_dies_of_the_signal(project: Project, number: signal.Signals) -> None:
    run = project.run_child("--signal", "sigusr2", through=["env", "--default-signal"])
    run.send(number)
    assert run.finish() == -number
    assert run.event("stopped")["signal"] == "SIGUSR2"
    assert not project.survivors()


def test_under_nohup_a_hangup_is_ignored_and_sigusr1_restarts(project: Project) -> None:
    run = project.run_child(through=["nohup"])
    run.send(signal.SIGHUP)
    run.send(signal.SIGUSR1)
    assert run.start().generation == 2


def test_the_child_gets_clean_signals_and_no_descriptor_of_ours(project: Project) -> None:
    script = "grep -E 'Sig(Blk|Ign)' /proc/self/status | xargs; ls /proc/$$/fd > ../fds; echo done"
    run = project.run("--", "sh", "-c", f"exec 2>&1; {script}", through=["env", "--default-signal"])
    masks = run.line("SigBlk").split()
    assert (int(masks[1], 16), int(masks[3], 16) & 0x7FFFFFFF) == (0, 0)
    run.line("done")
    assert [fd for fd in map(int, (project.outside / "fds").read_text().split()) if fd < 10] == [0, 1, 2]


@pytest.mark.parametrize("script, code", [("exit 0", 0), ("sleep 600 & exit 7", 7), ("kill -SEGV $$", 139)])
def test_quit_passes_on_the_childs_status(each_mode: Project, script: str, code: int) -> None:
    run = each_mode.run("--on-success", "quit", "--on-failure", "quit", "--", "sh", "-c", f"ulimit -c 0; {script}")
    assert run.finish() == code


def test_restart_after_a_failure_backs_off(each_mode: Project) -> None:
    run = each_mode.run("--on-failure", "restart", "--", "false")
    delays = [run.event("exited")["message"].rpartition(" in ")[2] for _ in range(3)]
    assert delays == ["100 ms", "200 ms", "400 ms"]


def test_a_change_during_a_slow_stop_is_not_lost(each_mode: Project) -> None:
    script = f"trap 'echo stopping; sleep 0.3; exit' TERM; {CHILD} & wait"
    run = each_mode.run("--", "sh", "-c", script)
    run.start()
    each_mode.write("app.txt", "two")
    run.line("stopping")
    each_mode.write("app.txt", "three")
    run.start("three")


def test_the_same_command_twice_is_exit_3_and_another_is_fine(project: Project) -> None:
    run = project.run_child()
    second = project.reloader("run", "--", CHILD)
    assert second.returncode == 3 and f"pid {run.pid}" in second.stderr
    project.run("--", CHILD, "other").start()
    assert sorted(os.listdir(project.root)) == ["app.txt", "sentinel.txt"]


def test_a_child_that_forks_without_pause_is_stopped(project: Project) -> None:
    project.write(
        "hydra.py",
        """
        import os, signal, time
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        print("forking")
        end = time.monotonic() + 20
        while time.monotonic() < end:
            if os.fork():
                os._exit(0)
            os.setsid()
        """,
    )
    run = project.run("--stop-timeout", "100ms", "--", "sh", "-c", f"{PYTHON} hydra.py; sleep 600")
    run.line("forking")
    began = time.monotonic()
    run.stop()
    assert not project.survivors()
    assert time.monotonic() - began < 15, "it ended by itself"


def test_as_pid_1_it_reaps_orphans_and_stops_on_sigterm(project: Project) -> None:
    namespace = ["unshare", "-Urpf", "--mount-proc", "--kill-child"]
    run = project.spawn(*namespace, RELOADER, "run", "--build", "sleep 0.2 &", "--", CHILD)
    run.start()

    def children(pid: int) -> list[int]:
        with open(f"/proc/{pid}/task/{pid}/children") as file:
            return [int(word) for word in file.read().split()]

    [init] = children(run.pid)
    eventually(lambda: [state_of(pid) for pid in children(init)] == ["S"], "the orphan to be reaped")
    os.kill(init, signal.SIGTERM)
    assert run.finish() == 128 + signal.SIGTERM
