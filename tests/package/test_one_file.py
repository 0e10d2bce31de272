"""The static executable works alone in a root that has nothing of ours."""

import os
import time

import pytest
from harness.project import Project
from harness.system import BUILD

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


@pytest.mark.skipif(os.geteuid() != 0, reason="chroot needs root")
@pytest.mark.parametrize("user, mount", [("0", "exec"), ("65534", "noexec")])
def test_inputs_and_warm_restarts_in_a_root_with_musl(project: Project, user: str, mount: str) -> None:
    project.write("server.c", SERVER)
    project.write("root/words/word.txt", "one")
    project.sh(
        f"""
        mkdir -p root/{{app,dev,proc,tmp,var/tmp,lib}}; chmod 1777 root/var/tmp; chmod -R a+rX root
        cp {BUILD}/dist/reloader root; cp -L /lib/ld-musl-* root/lib; musl-gcc server.c -o root/server
        """
    )
    enter = f"mount -t proc none root/proc; mount --rbind /dev root/dev; mount -t tmpfs -o {mount} none root/tmp"
    command = "/reloader run --warm --ready log:says -- /server"
    run = project.spawn(
        "unshare", "-m", "sh", "-ec", f"{enter}; exec unshare -R root -w /app -S {user} -G {user} {command}"
    )
    run.line("says one")
    for number in range(20):
        time.sleep(0.3)
        project.write("root/words/word.txt", str(number))
        run.line(f"says {number}")
        if any(") warm" in line for line in run.lines.items):
            return
    pytest.fail("no restart was warm")
