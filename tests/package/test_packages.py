"""Each way of installing gives a reloader that works far from the checkout, for an ordinary user too."""

import os
import tempfile
from pathlib import Path
from typing import Iterator

import pytest
from harness.project import Project
from harness.system import BUILD, PYTHON, SOURCE

INSTALLED = """
    bin/reloader share/man/man1/reloader.1.gz share/man/man5/reloader.toml.5.gz share/man/man7/reloader.7.gz
    share/bash-completion/completions/reloader share/zsh/vendor-completions/_reloader
    share/fish/vendor_completions.d/reloader.fish
""".split()


@pytest.fixture
def project() -> Iterator[Project]:
    """One that another user can reach."""
    with tempfile.TemporaryDirectory() as scratch:
        os.chmod(scratch, 0o755)
        opened = Project(Path(scratch))
        yield opened
        opened.close()


def try_out(project: Project, prefix: Path) -> None:
    assert [name for name in INSTALLED if not (prefix / name).stat().st_size] == []
    project.write("main.py", "import sys, time; sys.path.append('../lib'); import words; time.sleep(600)")
    project.write("../lib/words.py", "print('says one')")
    through = []
    if os.geteuid() == 0:
        project.sh("chown -R 65534 . ../lib ../home ../run")
        hide_checkout = f'mount -t tmpfs none {BUILD}; mount -t tmpfs none {SOURCE}; exec "$@"'
        as_nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
        through = ["unshare", "-m", "sh", "-ec", hide_checkout, "sh", *as_nobody]
    rounds: list[tuple[list[str], str, str]] = [([], "main.py", "two"), (["--trace"], "../lib/words.py", "three")]
    for options, name, word in rounds:
        run = project.spawn(*through, str(prefix / "bin/reloader"), "run", *options, "--", PYTHON, "main.py")
        run.line("says")
        with open(project.root / name, "a") as file:
            file.write(f"\nprint('says {word}')" if options else "\n")
        run.line(f"{Path(name).name} changed, restarting")
        run.line(f"says {word}" if options else "says one")
        run.stop()


def test_the_deb(project: Project) -> None:
    project.sh(f"cpack --config {BUILD}/CPackConfig.cmake -B ../packages")
    [deb] = project.outside.glob("packages/*.deb")
    checked = project.call("lintian", "--fail-on", "error", str(deb), deadline=300)
    assert checked.returncode == 0, checked.stdout
    depends = project.sh(f"dpkg-deb -f {deb} Depends")
    assert all(name in depends for name in ("libc6", "libfmt", "libspdlog", "libtomlplusplus", "libxxhash", "zlib1g"))
    project.sh(f"dpkg-deb -x {deb} ../system")
    assert (project.outside / "system/usr/lib/reloader/libreloader-standby.so").stat().st_size
    try_out(project, project.outside / "system/usr")


def test_the_tarball(project: Project) -> None:
    [tarball] = BUILD.glob("dist/*.tar.gz")
    prefix = project.outside / "any where"
    project.sh(f"mkdir '{prefix}'; tar -xf {tarball} -C '{prefix}' --strip-components=1")
    assert "statically linked" in project.sh(f"file '{prefix}/bin/reloader'")
    try_out(project, prefix)


def test_a_clone_built_with_plain_cmake(project: Project) -> None:
    script = f"""
        git clone -q file://{SOURCE} ../clone; cd ../clone
        cmake -B build -DBUILD_TESTING=OFF -DCMAKE_INSTALL_PREFIX=../installed -DCMAKE_CXX_FLAGS_RELEASE=-O0
        grep -q BUILD_TYPE:STRING=Release build/CMakeCache.txt; if grep -qi doctest build/CMakeCache.txt; then exit 1; fi
        cmake --build build -j $(nproc); cmake --install build; rm -rf ../clone
    """
    project.sh(f"git config --global safe.directory '*'")
    built = project.call("bash", "-ec", script, deadline=900)
    assert built.returncode == 0, built.stderr
    try_out(project, project.outside / "installed")
