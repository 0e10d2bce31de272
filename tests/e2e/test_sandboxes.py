"""Kernels that lack or forbid some calls."""

import json
import os

import pytest
from apps import NODE, say
from harness.project import Project
from harness.system import RELOADER, SANITIZED, get

IN_GVISOR = f"""
    set -e
    R={RELOADER}
    ask() {{ $R wait; curl -sS 127.0.0.1:8000; echo; }}
    $R smoke --check / --reloads 1 -- node app.js
    $R run --env PORT=8000 -- sh -c 'setsid sleep 600 & echo $! > ../stray; exec node app.js' >../log 2>&1 & pid=$!
    ask
    echo 'module.exports = "two"' > words.js
    ask
    echo x > README.md
    $R wait
    $R status --json | grep -o '"generation":[0-9]*'
    disown; kill -9 $pid
    while grep -qs 'State:.S' /proc/$(cat ../stray)/status || curl -s 127.0.0.1:8000 >/dev/null; do sleep 0.05; done
    echo nothing is left
"""


@pytest.mark.skipif(os.geteuid() != 0 or SANITIZED, reason="runsc needs root, and has no room for ASan")
def test_the_promises_hold_under_gvisor(project: Project) -> None:
    project.write("app.js", NODE)
    say(project, "one")
    project.write("../check.sh", IN_GVISOR)
    sandbox = f"runsc --root={project.outside}/runsc --ignore-cgroups --network=none do"
    output = project.sh(f"{sandbox} timeout -s KILL 25 bash ../check.sh 2>&1 | cat")
    assert output.splitlines()[-4:] == ["one", "two", '"generation":2', "nothing is left"], output


@pytest.mark.skipif(SANITIZED, reason="LeakSanitizer cannot run under strace")
@pytest.mark.parametrize("call", ["statx", "inotify_init1", "inotify_add_watch", "shmget"])
def test_an_edit_is_noticed_though_a_call_is_forbidden(project: Project, call: str) -> None:
    forbid = ["strace", "-D", "-o", "/dev/null", "-e", f"trace={call}", "-e", f"inject={call}:error=EPERM"]
    run = project.run_child(through=forbid)
    project.write("app.txt", "two")
    run.start("two")


FORBID = """
    #define _GNU_SOURCE
    #include <errno.h>
    #include <fcntl.h>
    #include <linux/filter.h>
    #include <linux/seccomp.h>
    #include <stddef.h>
    #include <sys/ioctl.h>
    #include <sys/prctl.h>
    #include <sys/socket.h>
    #include <sys/syscall.h>
    #include <unistd.h>

    #define REFUSE(call, argument, value) \\
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)), BPF_JUMP(BPF_JMP | BPF_JEQ, call, 0, 3), \\
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[argument])), \\
        BPF_JUMP(BPF_JMP | BPF_JEQ, value, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM)

    int main(int count, char** words) {
        struct sock_filter rules[] = {REFUSE(SYS_socket, 0, AF_NETLINK), REFUSE(SYS_fcntl, 1, F_SETLEASE),
                                      REFUSE(SYS_ioctl, 1, TIOCGPTPEER), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
        struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
        if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0 || socket(AF_NETLINK, SOCK_RAW, 0) >= 0) return 1;
        return execv(words[1], words + 1);
    }
"""


def test_ports_half_written_files_and_terminals_need_no_sock_diag_lease_or_tiocgptpeer(project: Project) -> None:
    project.write("../forbid.c", FORBID)
    project.sh("cc ../forbid.c -o ../forbid")
    project.write("app.js", "console.log('a terminal:', process.stdout.isTTY);" + NODE)
    say(project, "one")
    assert project.call("../forbid", RELOADER, "run", "--detach", "--", "node", "app.js").returncode == 0
    try:
        project.sh("""(echo 'module.exports ='; sleep 0.3; echo '"two"') > words.js""")
        assert project.reloader("wait").returncode == 0
        [status] = json.loads(project.reloader("status", "--json").stdout)
        assert (status["generation"], get(status["port"])) == (2, "two")
        assert "a terminal: true" in project.reloader("logs").stdout
    finally:
        project.reloader("stop")


def test_with_no_folder_to_write_in_the_error_names_the_variable(project: Project) -> None:
    del project.environment["XDG_RUNTIME_DIR"]
    project.environment["TMPDIR"] = "/proc"
    done = project.reloader("run", "--", "true")
    assert done.returncode == 1 and "XDG_RUNTIME_DIR" in done.stderr
