"""A scratch project, with the reloaders that run in it."""

import contextlib
import os
import signal
import subprocess
import textwrap
import uuid
from pathlib import Path
from typing import Optional, Sequence, Union

from harness.instance import Instance, Start
from harness.system import BUILD, CHILD, DEADLINE, RELOADER, eventually, processes_with


class Project:
    def __init__(self, scratch: Path, options: Sequence[str] = ()) -> None:
        self.outside = scratch.resolve()
        self.root = self.outside / "project"
        self.options = list(options)
        self.polls = "--poll" in options
        self.instances: list[Instance] = []
        for name in ("project", "home", "run", "sanitizer"):
            (self.outside / name).mkdir(mode=0o700)
        token = uuid.uuid4().hex
        self._mark = f"RELOADER_TEST={token}"
        self._sentinels = 0
        reports = f"log_path={self.outside}/sanitizer/report"
        self.environment = {
            "PATH": "/usr/bin:/bin:/usr/sbin:/sbin:" + os.environ["PATH"],
            "HOME": str(self.outside / "home"),
            "XDG_RUNTIME_DIR": str(self.outside / "run"),
            "GOCACHE": str(BUILD / "go-cache"),
            "GOFLAGS": "-buildvcs=false",
            "LANG": "C.UTF-8",
            "SHELL": "/bin/sh",
            "PYTHONUNBUFFERED": "1",
            "GIT_CONFIG_NOSYSTEM": "1",
            "npm_config_update_notifier": "false",
            "ASAN_OPTIONS": reports,
            "UBSAN_OPTIONS": reports,
            "RELOADER_TEST": token,
        }

    def write(self, name: Union[str, Path], content: Union[str, bytes] = "", executable: bool = False) -> Path:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode()
        path.write_bytes(content)
        if executable:
            path.chmod(0o755)
        return path

    def sh(self, script: str) -> str:
        done = self.call("bash", "-ec", script)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def git_init(self) -> None:
        self.sh("git init -q -b main; git config user.name test; git config user.email test@localhost")

    def call(self, *argv: str, folder: str = ".", deadline: float = DEADLINE) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            argv,
            cwd=self.root / folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=deadline,
            start_new_session=True,
        )

    def reloader(self, *arguments: str, folder: str = ".") -> "subprocess.CompletedProcess[str]":
        return self.call(RELOADER, *arguments, folder=folder)

    def ls(self, *arguments: str) -> list[str]:
        done = self.reloader("ls", *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    def spawn(self, *argv: str, folder: str = ".") -> Instance:
        self.instances.append(Instance(list(argv), self.root / folder, self.environment))
        return self.instances[-1]

    def run(self, *arguments: str, folder: str = ".", through: Sequence[str] = ()) -> Instance:
        return self.spawn(*through, RELOADER, "run", "--log-format", "json", *self.options, *arguments, folder=folder)

    def run_child(self, *options: str, content: Optional[str] = "one", through: Sequence[str] = ()) -> Instance:
        """Supervises test_child, and returns once it has started."""
        if content is not None:
            self.write("app.txt", content)
        self.write("sentinel.txt", "0")
        instance = self.run(*options, "--", CHILD, through=through)
        instance.start(content)
        return instance

    def save_sentinel(self, instance: Instance) -> Start:
        """Causes a restart that comes after any that is already due."""
        self._sentinels += 1
        self.write("sentinel.txt", str(self._sentinels))
        return instance.starts.next(lambda start: "sentinel.txt" in start.changed, "the sentinel's restart")

    def expect_no_restart(self, instance: Instance, since: Optional[Start] = None) -> None:
        """Checks that nothing has counted as a change since that start; by default the first."""
        start = self.save_sentinel(instance)
        assert (start.generation, start.changed) == ((since.generation if since else 1) + 1, ["sentinel.txt"])

    def survivors(self) -> list[int]:
        return processes_with(self._mark)

    def close(self) -> None:
        """Stops the reloaders, and fails if a process outlives them or a sanitizer has spoken."""
        try:
            for instance in self.instances:
                instance.stop()
            eventually(lambda: not self.survivors(), "all processes to end", 10)
        finally:
            for pid in self.survivors():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        for report in (self.outside / "sanitizer").iterdir():
            raise AssertionError(report.read_text())
