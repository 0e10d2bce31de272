"""The preloaded library is in every child, so it must change nothing; and where it cannot see, reloader must know."""

import os
import platform
import shutil
import tempfile

import pytest
from harness.project import Project
from harness.system import AS_NOBODY, BUILD, CHILD, PYTHON, eventually, tool

SHIM = BUILD / "shim/libreloader-trace.so"
C_CHILD = """
    #include <stdio.h>
    #include <sys/stat.h>
    #include <unistd.h>
    int main(void) {
        char text[100] = "";
        struct stat status;
        fgets(text, sizeof text, fopen("../app.txt", "r"));
        printf("0\\t0\\t\\t%s\\n", stat("../app.txt", &status) == 0 && stat("nothing", &status) != 0 ? text : "wrong");
        fflush(stdout);
        pause();
    }
"""


def expect_clean_and_seen(project: Project, *command: str) -> None:
    """The command prints nothing but its starts, and a file that only the shim knows of restarts it."""
    project.write("../app.txt", "0")
    run = project.run("--env", "SHOW=../app.txt", "--ready", "alive:20s", "--", *command)
    for number in range(1, 5):
        run.start(str(number - 1))
        project.write("../app.txt", str(number))
    run.start("4")
    assert len(run.lines.items) == len(run.starts.items) and not run.all("exited")


def test_it_needs_no_library_and_no_version_of_a_symbol(project: Project) -> None:
    assert not {"(NEEDED)", "(VERNEED)"} & set(project.sh(f"readelf -d {SHIM}").split())


@pytest.mark.parametrize(
    "compiler", ["cc -fsanitize=address", "cc -fsanitize=thread", "musl-gcc", "cc -D_FORTIFY_SOURCE=2 -O2 -w"]
)
def test_sanitizers_and_musl(project: Project, compiler: str) -> None:
    project.write("../child.c", C_CHILD)
    project.sh(f"{compiler} ../child.c -o ../child")
    # GCC 12's sanitizers fail now and then under the address randomisation of newer kernels.
    expect_clean_and_seen(project, "sh", "-c", "ASAN_OPTIONS=detect_leaks=0 setarch -R ../child")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the sysroot and -m32 are for x86-64")
def test_an_older_glibc_and_32_bit_tools(project: Project) -> None:
    project.write("../child.c", C_CHILD)
    project.write("../tool.c", "void _exit(int); void _start(void) { _exit(0); }")
    root = tool("x86_64-conda-linux-gnu/sysroot")
    link = f"-Wl,--dynamic-linker={root}/lib64/ld-linux-x86-64.so.2,-rpath,{root}/lib64"
    project.sh(
        f"cc --sysroot={root} -B{root}/usr/lib64 -L{root}/lib64 -L{root}/usr/lib64 {link} ../child.c -o ../child"
    )
    project.sh("cc -m32 -nostdlib ../tool.c /lib32/libc.so.6 -o ../tool")
    assert "libc-2.17" in project.sh(f"readlink -f {root}/lib64/libc.so.6")
    expect_clean_and_seen(project, "sh", "-c", "../tool && exec ../child")


def test_valgrind(project: Project) -> None:
    expect_clean_and_seen(project, "valgrind", "-q", "--vgdb=no", CHILD)


def test_the_jvm(project: Project) -> None:
    read = 'java.nio.file.Files.readString(java.nio.file.Path.of("../app.txt"))'
    project.write(
        "../A.java",
        f'class A {{ public static void main(String[] a) throws Exception {{ System.out.println("0\\t0\\t\\t" + {read}); Thread.sleep(600000); }} }}',
    )
    project.sh("javac ../A.java")
    expect_clean_and_seen(project, "java", "-cp", "..", "A")


@pytest.mark.skipif(os.geteuid() != 0, reason="sudo would ask for a password")
def test_sudo_and_a_change_of_user_print_nothing(project: Project) -> None:
    script = "sudo -n true 2>&1 | grep -v 'resolve host'; setpriv --reuid=65534 true; echo done"
    with tempfile.TemporaryDirectory() as installed:  # Where any user can read it.
        project.sh(f"chmod 755 {installed}; cp -a {BUILD}/reloader {BUILD}/shim {installed}")
        run = project.spawn(f"{installed}/reloader", "run", "-q", "--", "sh", "-c", script)
        assert run.line("") == "done"


def test_a_daemon_runs_on_while_reloader_is_suspended_and_after_it_has_ended(project: Project) -> None:
    loop = "for n in range(10**9):\n  open('../tick', 'w').close(); os.path.exists('../end') and exit(); n % 1000 or open(f'../at{n}', 'w')"
    project.write("../daemon.py", f"import os\n{loop}")
    run = project.run_child("--build", f"{PYTHON} ../daemon.py > /dev/null 2>&1 &")

    def see_it_go_on() -> None:
        seen = len(list(project.outside.glob("at*")))
        eventually(lambda: len(list(project.outside.glob("at*"))) > seen + 3, "the daemon to go on")

    try:
        with run.suspended():
            see_it_go_on()
        run.stop()
        see_it_go_on()
    finally:
        project.write("../end")


def test_when_reports_are_lost_the_child_goes_on_and_trace_falls_back(project: Project) -> None:
    os.mkfifo(project.outside / "go")
    flood = "open('../go').read(); [os.path.exists(f'{n:0>200}/' * 15) for n in range(20000)]"
    project.write("app.py", f"import os, time; print('up'); {flood}; open('../through', 'w'); time.sleep(600)")
    run = project.run("--trace", "--", PYTHON, "app.py")
    run.line("up")
    with run.suspended():
        project.write("../go")
        eventually((project.outside / "through").exists, "the child to get through")
    run.notice("faster than they could be noted, so --trace cannot see what it reads; watching the whole project")


@pytest.mark.parametrize("how", ["env -i", "setcap", "bun"])
def test_where_it_is_blind_trace_falls_back_to_the_tree_and_says_so(project: Project, how: str) -> None:
    project.write("app.txt", "one")
    project.write("main.ts", "console.log('0\\t0\\t\\t' + await Bun.file('app.txt').text()); await Bun.sleep(600000)")
    through = []
    if how == "setcap":
        if os.geteuid() != 0:
            pytest.skip("only root can give a file capabilities")
        shutil.copy(CHILD, project.outside / "child")
        project.sh("setcap cap_net_bind_service,cap_dac_override+ep ../child")
        through = AS_NOBODY.split()
        project.environment["TMPDIR"] = str(project.outside)
    command = {"env -i": ["env", "-i", CHILD], "setcap": ["../child"], "bun": [tool("bin/bun"), "main.ts"]}[how]
    run = project.run("--trace", "--ready", "alive:200ms", "--", *command, through=through)
    run.start("one")
    run.notice("so --trace cannot see what it reads; watching the whole project")
    project.write("app.txt", "two")
    run.start("two")


def test_no_preload_leaves_the_environment_alone(project: Project) -> None:
    show = 'echo "<$LD_PRELOAD$RELOADER_TRACE$UV_USE_IO_URING>"'
    run = project.run("--no-preload", "--build", show, "--", "sh", "-c", show)
    assert [run.line("<"), run.line("<")] == ["<>", "<>"]
