"""status, restart, wait and stop."""

import json
import os
import signal
import socket
from pathlib import Path

import pytest
from harness.project import Project
from harness.system import CHILD, DEADLINE, PYTHON, SERVER, free_port, get


def control_socket(project: Project) -> Path:
    [path] = (project.outside / "run").rglob("*.sock")
    return path


def connect(project: Project) -> socket.socket:
    client = socket.socket(socket.AF_UNIX)
    client.settimeout(DEADLINE)
    folder = os.open(control_socket(project).parent, os.O_PATH)
    client.connect(f"/proc/self/fd/{folder}/{control_socket(project).name}")
    os.close(folder)
    return client


@pytest.mark.parametrize("options", [[], ["--loop", "select"], ["--poll"]])
def test_after_wait_no_answer_is_stale_in_200_rounds(project: Project, options: list[str]) -> None:
    port = free_port()
    project.write("app.txt", "start")
    project.run(*options, "--env", f"PORT={port}", "--", SERVER).event("started")
    for number in range(200):
        project.write("app.txt", f"{number:03}")
        assert project.reloader("wait").returncode == 0
        assert get(port) == f"{number:03}"


def test_wait_sees_new_files_and_config_edits(each_mode: Project) -> None:
    run = each_mode.run("--interval", "1h", "--", SERVER)
    run.event("ready")
    each_mode.write("new/deep/file", "1")
    assert each_mode.reloader("wait").returncode == 0
    assert json.loads(each_mode.reloader("status", "--json").stdout)[0]["generation"] == 2
    port = free_port()
    each_mode.write("reloader.toml", f"env.PORT = {port}")
    assert each_mode.reloader("wait").returncode == 0 and get(port) == ""
    each_mode.write("reloader.toml", "env.PORT = ")
    waited = each_mode.reloader("wait")
    assert waited.returncode == 1 and "reloader.toml:1:" in waited.stderr


def test_status_from_a_subfolder_as_a_table_and_as_json(project: Project) -> None:
    project.write("sub/file")
    run = project.run("--", SERVER)
    run.event("ready")
    project.write("app.txt", "two")
    pid, port = run.event("started")["pid"], run.port()
    [status] = json.loads(project.reloader("status", "--json", folder="sub").stdout)
    assert status.pop("result").startswith("ready in ")
    assert status == {
        "service": "test_server",
        "state": "ready",
        "current": True,
        "generation": 2,
        "pid": pid,
        "port": port,
        "cause": "app.txt changed",
        "output": "",
    }
    header, row = project.reloader("status").stdout.splitlines()
    assert header.split() == ["SERVICE", "STATE", "PID", "PORT", "GENERATION", "CAUSE", "RESULT"]
    assert row.split()[:7] == ["test_server", "ready", str(pid), str(port), "2", "app.txt", "changed"]


def test_wait_fails_for_a_crash_a_late_child_and_a_failed_dependency(project: Project) -> None:
    project.write(
        "reloader.toml",
        f"""
        [service.crash]
        command = "echo the cause; exit 3"
        [service.late]
        command = "{CHILD}"
        ready-timeout = "100ms"
        [service.blocked]
        command = "{SERVER}"
        after = "crash"
        """,
    )
    project.run().event("started")
    for service, words in [
        ("crash", "the cause\n"),
        ("late", "not ready after 100 ms"),
        ("blocked", "waiting for crash"),
    ]:
        waited = project.reloader("wait", service)
        assert waited.returncode == 1 and words in waited.stderr
    assert "there are: crash, late, blocked" in project.reloader("wait", "typo").stderr


def test_a_failed_wait_says_nothing_of_services_that_are_still_on_their_way(project: Project) -> None:
    project.write("reloader.toml", f'[service.bad]\ncommand = "false"\n[service.slow]\ncommand = "{CHILD}"')
    project.run().event("exited")
    assert project.reloader("wait").stderr == "reloader: bad (failed): exited with code 1\n"


def test_one_service_stops_and_comes_back_and_stop_alone_ends_reloader(project: Project) -> None:
    project.write("reloader.toml", f'command = "{CHILD}"\n[service.a]\n[service.b]')
    run = project.run()
    run.event("started", service="b")
    assert project.reloader("stop", "a").returncode == 0
    run.event("stopped", service="a")
    project.write("app.txt")
    run.event("started", service="b")
    assert "stopped" in project.reloader("status", "a").stdout
    assert project.reloader("restart", "a").returncode == 0
    run.event("started", service="a", generation=2)
    assert project.reloader("stop").returncode == 0
    assert run.finish() == 0


def test_a_run_right_after_stop_waits_for_the_old_child(project: Project) -> None:
    command = ["--env", f"PORT={free_port()}", "--stop-timeout", "300ms", "--", "sh", "-c", f"trap '' TERM; {SERVER}"]
    project.run(*command).event("ready")
    project.reloader("stop")
    project.run(*command).event("ready")


def test_a_socket_left_by_a_killed_instance_is_harmless(project: Project) -> None:
    run = project.run_child()
    run.send(signal.SIGKILL)
    run.finish()
    assert control_socket(project).exists()
    done = project.reloader("status")
    assert done.returncode == 1 and "nothing is running" in done.stderr
    project.run_child()
    assert project.reloader("status").returncode == 0


def test_garbage_and_silence_hold_nobody_up(project: Project) -> None:
    project.run_child()
    with connect(project) as silent, connect(project) as garbage, connect(project) as endless:
        garbage.sendall(b"\xff\x00 what\n")
        endless.sendall(b"x" * 65537)
        assert (garbage.recv(1), endless.recv(1)) == (b"", b"")
        assert project.reloader("status").returncode == 0
        silent.sendall(b"status\n")
        assert silent.recv(1) == b"["


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_another_user_gets_no_answer_even_if_the_socket_is_opened_to_them(project: Project) -> None:
    project.run_child()
    path = control_socket(project)
    assert path.parent.stat().st_mode & 0o777 == 0o700
    path.chmod(0o777)
    script = f"""if True:
        import contextlib, os, socket
        path = "/proc/self/fd/%d" % os.open({str(path)!r}, os.O_PATH)
        os.seteuid(65534)
        client = socket.socket(socket.AF_UNIX)
        client.connect(path)
        with contextlib.suppress(ConnectionError):
            client.sendall(b"status\\n")
            print(client.recv(100).decode(), end="")
    """
    done = project.call(PYTHON, "-c", script)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr


def test_a_runtime_folder_that_others_can_enter_is_refused(project: Project) -> None:
    project.sh("mkdir -m 755 ../run/reloader")
    done = project.reloader("run", "--", CHILD)
    assert done.returncode == 1 and "mode 0700" in done.stderr
