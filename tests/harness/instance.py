"""A running reloader, seen through its JSON log and its children's output."""

import contextlib
import io
import json
import os
import select
import signal
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Generic, Iterator, Optional, TypeVar

from harness.system import DEADLINE, eventually, state_of

Event = dict[str, Any]
T = TypeVar("T")

PIPE_SIZE = 65536

# A shell starts background jobs with SIGINT ignored, and what we start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Feed(Generic[T]):
    """Items that arrive over time. Each next() goes on from where the last one ended."""

    def __init__(self, catch_up: Callable[[], object]) -> None:
        self._catch_up = catch_up
        self._items: list[T] = []
        self._cursor = 0
        self._ended = False
        self._arrived = threading.Condition()

    @property
    def items(self) -> list[T]:
        """All that has been written by now, however far behind the reading thread is."""
        self._catch_up()
        return self._items

    def add(self, item: T) -> None:
        with self._arrived:
            self._items.append(item)
            self._arrived.notify_all()

    def end(self) -> None:
        with self._arrived:
            self._ended = True
            self._arrived.notify_all()

    def next(self, test: Callable[[T], bool], what: str, deadline: float = DEADLINE) -> T:
        found: list[T] = []

        def look() -> bool:
            while not found and self._cursor < len(self._items):
                self._cursor += 1
                if test(self._items[self._cursor - 1]):
                    found.append(self._items[self._cursor - 1])
            return bool(found) or self._ended

        with self._arrived:
            self._arrived.wait_for(look, deadline)
        assert found, f"never saw {what}"
        return found[0]


@dataclass
class Start:
    """The line that test_child prints."""

    time: float
    generation: int
    changed: list[str]
    content: str

    @staticmethod
    def parse(line: str) -> Optional["Start"]:
        fields = line.rpartition(" | ")[2].split("\t")
        if len(fields) != 4 or not fields[0].isdigit():
            return None
        changed = sorted(filter(None, fields[2].split(",")))
        return Start(int(fields[0]) / 1e9, int(fields[1]), changed, fields[3].rstrip(","))


class Instance:
    def __init__(self, argv: list[str], folder: Path, environment: dict[str, str]) -> None:
        self.events: Feed[Event] = Feed(self._read_some)
        self.lines: Feed[str] = Feed(self._read_some)
        self.starts: Feed[Start] = Feed(self._read_some)
        reading_end, writing_end = os.pipe()
        self.process = subprocess.Popen(
            argv,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=writing_end,
            stderr=writing_end,
            start_new_session=True,
        )
        os.close(writing_end)
        os.set_blocking(reading_end, False)
        self.pid = self.process.pid
        self._output = io.FileIO(reading_end)
        self._reading = threading.Lock()
        self._unread = b""
        self._unfinished = ""
        self._reader = threading.Thread(target=self._keep_reading, daemon=True)
        self._reader.start()

    def _keep_reading(self) -> None:
        waiter = select.poll()
        waiter.register(self._output, select.POLLIN)
        while waiter.poll() and self._read_some():
            pass
        with self._reading:
            self._output.close()
        self.events.end()
        self.lines.end()
        self.starts.end()

    def _read_some(self) -> bool:
        """Takes all that the pipe holds. False at its end."""
        with self._reading:
            block = b"" if self._output.closed else self._output.read(PIPE_SIZE)
            *lines, self._unread = (self._unread + (block or b"")).split(b"\n")
            if block == b"" and self._unread:
                lines, self._unread = [self._unread], b""
            for line in lines:
                self._sort(line.decode(errors="replace"))
            return block != b""

    def _sort(self, raw: str) -> None:
        # An event can land in the middle of a line that the child writes in pieces.
        text, brace, event = raw.partition('{"event":')
        self._unfinished += text
        if brace:
            return self.events.add(json.loads(brace + event))
        line, self._unfinished = self._unfinished, ""
        self.lines.add(line)
        if start := Start.parse(line):
            self.starts.add(start)

    def event(self, name: str, *, deadline: float = DEADLINE, **fields: object) -> Event:
        wanted: dict[str, object] = {"event": name, **fields}
        return self.events.next(lambda event: all(event.get(k) == v for k, v in wanted.items()), str(wanted), deadline)

    def all(self, name: str) -> list[Event]:
        return [event for event in self.events.items if event["event"] == name]

    def notice(self, text: str) -> Event:
        return self.events.next(lambda event: text in event["message"], f"the message {text!r}")

    def notices(self, text: str) -> list[Event]:
        return [event for event in self.events.items if text in event["message"]]

    def line(self, text: str) -> str:
        return self.lines.next(lambda line: text in line, f"the output {text!r}")

    def start(self, content: Optional[str] = None) -> Start:
        """The next start of test_child; or the next that shows `content`."""
        return self.starts.next(lambda start: content in (None, start.content), f"a start with {content!r}")

    def port(self, **fields: object) -> int:
        return int(self.event("ready", deadline=DEADLINE, **fields)["port"])

    def send(self, number: signal.Signals) -> None:
        os.kill(self.pid, number)

    @contextlib.contextmanager
    def suspended(self) -> Iterator[None]:
        """Reloader alone stands still, and its children run on."""
        self.send(signal.SIGSTOP)
        eventually(lambda: state_of(self.pid) == "T", "reloader to stop")
        try:
            yield
        finally:
            self.send(signal.SIGCONT)

    def finish(self) -> int:
        code = self.process.wait(DEADLINE)
        self._reader.join(2)
        return code

    def stop(self) -> int:
        self.process.terminate()
        self.process.send_signal(signal.SIGCONT)
        return self.finish()

    def transcript(self) -> str:
        events = [f"{e['time'] % 100:7.3f} {e['service'] or ''} {e['message']}" for e in self.events.items[-60:]]
        return "\n".join([*events, "-- output:", *(line[:300] for line in self.lines.items[-60:])])
