"""An interactive bash on a real pseudo-terminal."""

import contextlib
import fcntl
import os
import re
import struct
import subprocess
import termios
import threading

from harness.project import Project
from harness.system import DEADLINE, RELOADER, eventually

CTRL_C = "\x03"
CTRL_Z = "\x1a"
PROMPT = "shell> "


class Terminal:
    def __init__(self, project: Project) -> None:
        self.screen = ""
        self._seen = 0
        self._master, slave = os.openpty()
        self._closing = False
        self.resize(24, 200)
        # Without readline the shell leaves the terminal's modes as it finds them.
        self.shell = subprocess.Popen(
            ["setsid", "--ctty", "env", "--default-signal", "bash", "--norc", "--noediting", "-ib"],
            cwd=project.root,
            env={**project.environment, "PS1": PROMPT, "TERM": "xterm", "R": RELOADER},
            stdin=slave,
            stdout=slave,
            stderr=slave,
        )
        os.close(slave)
        os.set_blocking(self._master, False)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        self.expect(PROMPT)

    def _read(self) -> None:
        pause = threading.Event()
        while not self._closing:
            with contextlib.suppress(OSError):
                self.screen += os.read(self._master, 65536).decode(errors="replace")
            pause.wait(0.002)

    def type(self, keys: str) -> None:
        os.write(self._master, keys.encode())

    def expect(self, pattern: str) -> "re.Match[str]":
        """The next match, after the last one."""
        match = eventually(lambda: re.compile(pattern).search(self.screen, self._seen), repr(pattern))
        self._seen = match.end()
        return match

    def resize(self, rows: int, columns: int) -> None:
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def echoes(self) -> bool:
        wanted = termios.ECHO | termios.ICANON
        return bool(termios.tcgetattr(self._master)[3] & wanted == wanted)

    def front(self) -> int:
        """The process group that has the terminal."""
        return os.tcgetpgrp(self._master)

    def close(self) -> None:
        if not self._closing:
            self._closing = True
            self._reader.join()
            os.close(self._master)
        self.shell.wait(DEADLINE)
