"""The static executable works alone in a root that has nothing of ours."""

import os
import platform
import signal
import subprocess
import time
from pathlib import Path
from typing import Iterator

import pytest
from harness.project import Project
from harness.system import BUILD, eventually

ONE_FILE = BUILD / "dist/reloader"
SERVER = """
    #include <stdio.h>
    #include <unistd.h>
    int main(void) {
        char word[16] = "";
        fscanf(fopen("/words/word.txt", "r"), "%15s", word);
        printf("says %s\\n", word);
        fflush(stdout);
        pause();
    }
"""
# How each root is filled, and a server that it can run.
ROOTS = {
    "musl": ("mkdir lib; cp -L /lib/ld-musl-* lib; musl-gcc ../server.c -o server", "/server"),
    "busybox": (
        "cp -L --parents /bin/busybox $(ldd /bin/busybox | grep -o '/[^ ]*') .; ln -s busybox bin/sh",
        "/bin/sh -c 'read word < /words/word.txt; echo says $word; exec busybox sleep 600'",
    ),
    "Debian 11": (
        "debootstrap --foreign --variant=minbase bullseye . > /dev/null; rm -f proc",
        """perl -e '$| = 1; open F, "/words/word.txt"; print "says ", <F>, "\\n"; sleep 600'""",
    ),
}


@pytest.fixture(scope="module", params=list(ROOTS))
def root(tmp_path_factory: pytest.TempPathFactory, request: pytest.FixtureRequest) -> Iterator[tuple[Path, str]]:
    if os.geteuid() != 0:
        pytest.skip("chroot needs root")
    fill, server = ROOTS[request.param]
    top = tmp_path_factory.mktemp("system") / "root"
    top.mkdir()
    (top.parent / "server.c").write_text(SERVER)
    rest = f"mkdir -p app dev proc tmp var/tmp words; cp {ONE_FILE} .; chmod -R a+rX ."
    subprocess.run(["bash", "-ec", f"{fill}; {rest}"], cwd=top, check=True)
    yield top, server


@pytest.mark.parametrize("user, mount", [("0", "exec"), ("65534", "noexec")])
@pytest.mark.parametrize("spare", ["1777", "755"], ids=["with /var/tmp", "without"])
def test_the_main_job_inputs_and_warm_restarts(
    project: Project, root: tuple[Path, str], user: str, mount: str, spare: str
) -> None:
    top, server = root
    word = project.write(top / "words/word.txt", "one")
    enter = f"cd {top}; chmod {spare} var/tmp; rm -rf var/tmp/.rel* app/*; mount -t proc none proc; mount --rbind /dev dev; mount -t tmpfs -o noexec none dev/shm; mount -t tmpfs -o {mount} none tmp"
    command = f"/reloader run --warm --ready log:says -- {server}"
    run = project.spawn(
        "unshare", "-m", "sh", "-ec", f"{enter}; exec unshare -R . -w /app -S {user} -G {user} {command}"
    )
    run.line("says one")
    for number in range(20):
        time.sleep(0.3)
        word.write_text(str(number))
        run.line(f"says {number}")
        if any(") warm" in line for line in run.lines.items):
            break
    else:
        pytest.fail("no restart was warm")
    project.write(top / f"app/{user}.txt")
    run.line(f"{user}.txt changed, restarting")


@pytest.mark.skipif(os.geteuid() != 0, reason="mount needs root")
@pytest.mark.parametrize("mount", ["exec", "noexec"])
def test_a_spared_program_meets_no_loader_error_after_reloader_has_gone(project: Project, mount: str) -> None:
    project.write(
        "../gvim",
        "#!/bin/sh\nuntil [ -e ../go ]; do sleep 0.05; done; env true 2> ../draft; mv ../draft ../errors",
        executable=True,
    )
    command = "setsid ../gvim > /dev/null 2>&1 & sleep 0.5; echo shim is $LD_PRELOAD; sleep 600"
    project.sh(f"cp {ONE_FILE} ..")  # The mounts may hide the build folder.
    project.environment["TMPDIR"] = project.environment["HOME"]
    mounts = f'for each in $HOME $XDG_RUNTIME_DIR /var/tmp /dev/shm; do mount -t tmpfs -o {mount} none $each; done; exec "$@"'
    run = project.spawn("unshare", "-m", "sh", "-ec", mounts, "sh", "../reloader", "run", "--", "sh", "-c", command)
    assert ("/proc/" in run.line("shim is /")) == (mount == "noexec")
    run.stop()
    project.write("../go")
    eventually((project.outside / "errors").exists, "the editor to run a program")
    assert (project.outside / "errors").read_text() == ""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it is built on x86-64")
def test_the_one_for_arm64_follows_the_inputs_of_an_arm64_server_under_qemu(project: Project) -> None:
    project.write("../word.txt", "one")
    project.write("../server.c", SERVER.replace("/words", str(project.outside)))
    project.sh("aarch64-linux-gnu-gcc ../server.c -o ../server")
    emulator = ["qemu-aarch64-static", "-L", "/usr/aarch64-linux-gnu"]
    run = project.spawn(*emulator, f"{ONE_FILE}-arm64", "run", "--", *emulator, "../server")
    run.line("says one")
    project.write("../word.txt", "two")
    run.line("says two")
    project.write("new.txt")
    run.line("new.txt changed, restarting")
    run.line("says two")
    assert not [line for line in run.lines.items if "ld.so" in line]
    run.send(signal.SIGKILL)
