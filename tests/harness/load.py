"""Clients that keep a server busy, on loopback, until they are told to stop."""

import http.client
import threading
import time
from dataclasses import dataclass
from typing import Optional

from harness.system import DEADLINE


@dataclass
class Request:
    name: str
    sent: float  # On the wall clock, as the log's times are.
    answer: Optional[str]  # None if it failed.
    ended: float = 0


class Load:
    """Four clients, two of them keep-alive, that POST their requests' names."""

    def __init__(self, port: int, longest: float = 300, pause: float = 0) -> None:
        self.requests: list[Request] = []
        self._port = port
        self._pause = pause
        self._end = time.monotonic() + longest
        self._threads = [threading.Thread(target=self._client, args=(number,)) for number in range(4)]

    def __enter__(self) -> "Load":
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._end = 0
        for thread in self._threads:
            thread.join()

    def failures(self) -> int:
        return sum(request.answer is None for request in self.requests)

    def _client(self, number: int) -> None:
        connection = http.client.HTTPConnection("127.0.0.1", self._port, timeout=DEADLINE)
        count = 0
        while time.monotonic() < self._end:
            count += 1
            request = Request(f"{number}-{count}", time.time(), None)
            try:
                connection.request("POST", "/", request.name.encode(), {} if number < 2 else {"Connection": "close"})
                response = connection.getresponse()
                body = response.read().decode()
                request.answer = body if response.status == 200 else None
            except (OSError, http.client.HTTPException):
                time.sleep(0.005)
            if number >= 2 or request.answer is None:
                connection.close()
            request.ended = time.time()
            self.requests.append(request)
            time.sleep(self._pause)
        connection.close()
