"""--proxy: restarts that no client notices, and HTTP as RFC 9110 and 9112 have it."""

import collections
import hashlib
import http.client
import os
import re
import resource
import socket
import struct
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

import pytest
import raw_server
import websocket
from apps import say, start_django_project, write_apps, write_django_view
from harness.instance import Instance
from harness.load import Load
from harness.project import Project
from harness.system import DEADLINE, PYTHON, SANITIZED, SERVER, eventually, fetch, free_port, get, memory_kib

NAVIGATE = {"Sec-Fetch-Dest": "document", "Accept": "text/html"}
SCRIPT = re.compile(rb'<script src="/__reloader/live.js"[^>]*></script>')


@dataclass
class Door:
    project: Project
    run: Instance
    port: int

    def connect(self, request: bytes = b"") -> socket.socket:
        connection = socket.create_connection(("127.0.0.1", self.port), DEADLINE)
        connection.sendall(request)
        return connection

    def talk(self, request: bytes) -> bytes:
        """Sends, half-closes, and reads to the end."""
        with self.connect(request) as connection:
            connection.shutdown(socket.SHUT_WR)
            return connection.makefile("rb").read()

    def hold_restart(self) -> Path:
        """Restarts, and keeps the new server from listening until the file that is returned is removed."""
        hold = self.project.write("../hold")
        self.project.reloader("restart")
        self.run.event("started")
        return hold


def open_door(project: Project, *arguments: str) -> Door:
    port = free_port()
    run = project.run("--proxy", str(port), *arguments)
    run.event("ready")
    return Door(project, run, port)


def open_raw_door(project: Project, *options: str) -> Door:
    project.environment["PYTHONDONTWRITEBYTECODE"] = "1"
    return open_door(project, *options, "--", PYTHON, raw_server.__file__)


@pytest.fixture
def door(project: Project) -> Door:
    return open_raw_door(project)


def request(path: str, fields: str = "", method: str = "GET") -> bytes:
    return f"{method} {path} HTTP/1.1\r\nHost: localhost\r\n{fields}\r\n".encode()


def test_through_100_restarts_no_request_fails_repeats_or_meets_old_code(project: Project) -> None:
    project.write("app.txt", "0")
    settings = ["--env", "BOOT_MS=100", "--env", "REQUEST_MS=5", "--env", "JOURNAL=../journal"]
    door = open_door(project, *settings, "--debounce", "2ms", "--", SERVER)
    with Load(door.port) as load:
        for version in range(1, 101):
            if version % 23 == 0:
                time.sleep(0.4)  # After 20 saves in step with its starts, reloader suspects a loop and slows down.
            project.write("app.txt", str(version))
            door.run.event("ready")
            eventually(lambda: load.requests and load.requests[-1].answer == str(version), "the new answer")
    assert load.failures() == 0
    delivered = collections.Counter((project.outside / "journal").read_text().split())
    assert delivered == {each.name: 1 for each in load.requests}
    changes = [event["time"] for event in door.run.all("changed")]
    assert len(changes) == 100
    assert all(int(each.answer or 0) >= sum(seen < each.sent for seen in changes) for each in load.requests)


def test_tornado_with_a_websocket_that_does_not_delay_the_restart(each_mode: Project) -> None:
    write_apps(each_mode)
    door = open_door(each_mode, "--stop-timeout", "1h", "--", PYTHON, "app.py")
    channel = websocket.create_connection(f"ws://127.0.0.1:{door.port}/ws", timeout=DEADLINE)
    channel.send("hello")
    assert channel.recv() == "one:hello"
    each_mode.write("words.py", "ANSWER = 'two'")
    door.run.event("changed")
    assert get(door.port) == "two"
    channel.close()


def test_node_and_django_need_no_change(project: Project) -> None:
    write_apps(project)
    start_django_project(project)
    node = open_door(project, "-e", "js", "--", "node", "app.js")
    django = open_door(project, "-e", "py", "--", PYTHON, "manage.py", "runserver", "--noreload", str(free_port()))
    assert (get(node.port), get(django.port)) == ("one", "one")
    write_django_view(project, "two")
    say(project, "two")
    for door in (node, django):
        door.run.event("changed")
        assert get(door.port) == "two"


def test_pipelined_requests_keep_their_order_and_framing(door: Door) -> None:
    paths = ["/204", "/304", "/hints", "/until-close", "/chunked", "/plain"]
    assert door.talk(request("/plain", method="HEAD") + b"\r\n" + b"".join(map(request, paths))) == (
        b"HTTP/1.1 200 OK\r\nSet-Cookie: a=1\r\nSet-Cookie: b=2\r\nContent-Length: 5\r\n\r\n"
        + raw_server.ANSWERS["/204"]
        + raw_server.ANSWERS["/304"]
        + raw_server.ANSWERS["/hints"]
        + b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nb\r\nuntil close\r\n0\r\n\r\n"
        + raw_server.ANSWERS["/chunked"]
        + raw_server.ANSWERS["/plain"].replace(b"Connection: close\r\n", b"")
    )


def test_http_1_0_gets_no_chunks_no_interim_response_and_a_close(door: Door) -> None:
    for path, body in [("/until-close", b"until close"), ("/chunked", b"abc"), ("/hints", b"late")]:
        with door.connect(f"GET {path} HTTP/1.0\r\n\r\n".encode()) as connection:
            head, _, rest = connection.makefile("rb").read().partition(b"\r\n\r\n")
        assert rest == body and b"chunked" not in head and b"Connection: close" in head
    assert (
        door.talk(b"GET /plain HTTP/1.0\r\nConnection: keep-alive\r\n\r\n" * 2).count(b"keep-alive\r\n\r\nplain") == 2
    )


def test_the_server_sees_the_clients_host_and_no_hop_by_hop_field(door: Door) -> None:
    fields = {"Host": "shop.test:1234", "Connection": "X-Hop", "X-Hop": "1", "X-Kept": "2"}
    seen = fetch(door.port, "/echo", fields)[1]
    assert b"Host: shop.test:1234\r\n" in seen and b"X-Kept: 2" in seen and b"X-Hop" not in seen


def test_expect_and_a_chunked_upload_stream_through(door: Door) -> None:
    with door.connect(request("/echo", "Expect: 100-continue\r\nTransfer-Encoding: chunked\r\n", "POST")) as connection:
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        for byte in b"3;a=b\r\nabc\r\n2\r\nde\r\n0\r\n\r\n":
            connection.sendall(bytes([byte]))
        connection.shutdown(socket.SHUT_WR)
        assert connection.makefile("rb").read().endswith(hashlib.sha1(b"abcde").hexdigest().encode())


@pytest.mark.parametrize(
    "bad",
    [
        request("/", "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n") + b"0\r\n\r\n",
        request("/", "Transfer-Encoding: chunked\r\nContent-Length: 1\r\n") + b"0\r\n\r\n",
        request("/", "Content-Length: 1\r\nContent-Length: 2\r\n") + b"ab",
        request("/", "Content-Length: -1\r\n"),
        request("/", "Content-Length: +1\r\n") + b"a",
        request("/", "Content-Length: 99999999999999999999\r\n"),
        request("/", "Content-Length : 1\r\n") + b"a",
        request("/", "Transfer-Encoding: gzip\r\n"),
        request("/", "Transfer-Encoding: chunked, chunked\r\n") + b"0\r\n\r\n",
        request("/", "Transfer-Encoding: chunked\r\n") + b"zz\r\n",
        request("/", "Transfer-Encoding: chunked\r\n") + b"1\r\nabc\r\n0\r\n\r\n",
        request("/", "Host: second\r\n"),
        request("/", "X: a\rb\r\n"),
        b"POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        b"GET / HTTP/1.1\r\n\r\n",
        b"GET / HTTP/1.1\nHost: localhost\n\n",
        b"GET /a b HTTP/1.1\r\nHost: localhost\r\n\r\n",
        b"\x16\x03\x01\x02\x00",
    ],
)
def test_a_malformed_or_ambiguous_request_gets_400_and_goes_no_further(door: Door, bad: bytes) -> None:
    answer = door.talk(bad + request("/smuggled"))
    assert answer.startswith(b"HTTP/1.1 400 ") and answer.count(b"HTTP/1.1") == 1
    door.run.notice("proxy: a request was refused: ")
    get(door.port, "/plain")
    assert door.run.line("request") == "request GET /plain"


def test_a_head_may_have_64_kib_and_no_more(door: Door) -> None:
    room = 65536 - len(request("/plain", "X: \r\n"))
    assert door.talk(request("/plain", f"X: {'x' * room}\r\n")).startswith(b"HTTP/1.1 200 ")
    assert door.talk(request("/plain", f"X: {'x' * (room + 1)}\r\n")).startswith(b"HTTP/1.1 431 ")


def test_a_bad_answer_is_502_and_a_cut_one_stays_cut(door: Door) -> None:
    for path, cause in [
        ("/garbage", "it is not HTTP"),
        ("/ambiguous", "Transfer-Encoding"),
        ("/other-lengths", "Content-Length"),
    ]:
        assert fetch(door.port, path)[0].status == 502
        assert cause in door.run.notice("proxy: the server's answer was refused: ")["message"]
    with pytest.raises(http.client.IncompleteRead):
        fetch(door.port, "/cut")


def test_a_crash_in_mid_request_is_502_and_never_a_retry(project: Project) -> None:
    door = open_raw_door(project, "--on-failure", "restart")
    assert fetch(door.port, "/crash", method="POST", body=b"x")[0].status == 502
    door.run.event("ready")
    get(door.port, "/plain")
    door.run.line("/plain")
    assert door.run.lines.items == ["request POST /crash", "request GET /plain"]


def test_a_request_in_flight_finishes_and_an_event_stream_does_not_wait(project: Project) -> None:
    door = open_raw_door(project, "--stop-timeout", "1h")
    with door.connect(request("/events")) as events, door.connect(request("/slow")) as slow:
        assert next(line for line in events.makefile("rb") if line.startswith(b"data")) == b"data: hello\n"
        door.run.line("/slow")
        project.write("app.txt")
        door.run.event("ready")
        assert slow.recv(100).startswith(b"HTTP/1.1 200 ")


def test_clients_that_hang_up_while_they_wait_harm_nobody(door: Door) -> None:
    hold = door.hold_restart()
    door.connect(request("/plain")).close()
    door.connect(request("/echo", "Content-Length: 10\r\n", "POST") + b"half").close()
    with door.connect(request("/plain")) as reset:
        reset.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    with door.connect(request("/plain")) as patient:
        hold.unlink()
        assert patient.recv(100).startswith(b"HTTP/1.1 200 ")
    door.project.reloader("restart")
    door.run.event("ready")


def test_waiting_ends_in_503_at_the_ready_timeout(project: Project) -> None:
    project.write("../hold")
    port = free_port()
    project.run("--proxy", str(port), "--ready-timeout", "300ms", "--", PYTHON, raw_server.__file__).event("started")
    assert fetch(port)[0].status == 503


def test_past_4096_waiting_requests_the_next_is_refused_at_once(door: Door) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    door.hold_restart()
    waiting = [door.connect(request("/plain")) for _ in range(4096)]
    assert b"limit of 4096 waiting requests" in door.talk(request("/plain"))
    for connection in waiting:
        connection.close()


def test_a_gigabyte_goes_up_and_down_in_flat_memory_past_a_slow_reader(door: Door) -> None:
    before = memory_kib(door.run.pid)
    digest = hashlib.sha1()
    with door.connect(request("/gigabyte")) as stalled:
        with door.connect(request("/echo", f"Content-Length: {1 << 30}\r\nConnection: close\r\n", "PUT")) as upload:
            for _ in range(1024):
                upload.sendall(raw_server.MEGABYTE)
                digest.update(raw_server.MEGABYTE)
            assert upload.makefile("rb").read().endswith(digest.hexdigest().encode())
        response = http.client.HTTPResponse(stalled)
        response.begin()
        assert all(response.read(1 << 20) == raw_server.MEGABYTE for _ in range(1024))
    # A sanitizer keeps freed memory back.
    assert memory_kib(door.run.pid) - before < (400_000 if SANITIZED else 4000)


@pytest.mark.parametrize("path", ["/page", "/page-gzip", "/page-chunked", "/page-until-close"])
def test_a_whole_page_gets_the_script_at_the_top_of_its_head(door: Door, path: str) -> None:
    response, body = fetch(door.port, path, NAVIGATE)
    assert SCRIPT.sub(b"@", body) == raw_server.PAGE.replace(b"<head>", b"<head>@")
    assert (response.getheader("ETag"), response.getheader("Content-Encoding")) == (None, None)


def test_all_else_passes_byte_for_byte(project: Project, door: Door) -> None:
    untouched = [
        ("/fragment", "Accept: text/html\r\n"),
        ("/page", "Sec-Fetch-Dest: empty\r\n"),
        ("/page-gzip", "HX-Request: true\r\n"),
        ("/page-chunked", "X-Requested-With: XMLHttpRequest\r\n"),
    ]
    for path, fields in untouched:
        assert door.talk(request(path, fields)) == raw_server.ANSWERS[path]
    door.run.stop()
    assert fetch(open_raw_door(project, "--no-live-reload").port, "/page", NAVIGATE)[1] == raw_server.PAGE


def test_after_a_failed_build_pages_show_the_output_and_the_rest_reaches_the_old_server(project: Project) -> None:
    door = open_raw_door(project, "--build", "! cat error 2>/dev/null")
    project.write("error", b"secret <script>alert(1)</script> \xff")
    door.run.event("build_finished", ok=False)
    response, body = fetch(door.port, "/page", NAVIGATE)
    assert response.status == 502 and "secret &#60;script&#62;" in body.decode()
    assert get(door.port, "/plain") == "plain"
    assert b"secret" not in fetch(door.port, "/page", {**NAVIGATE, "Host": "rebound.example"})[1]
    assert fetch(door.port, "/__reloader/live.js", {"Host": "rebound.example"})[0].status == 403
    with pytest.raises(websocket.WebSocketBadStatusException):
        websocket.create_connection(f"ws://127.0.0.1:{door.port}/__reloader/events", origin="http://other.example")


def test_only_loopback_peers_see_output_and_nothing_listens_further_unasked(project: Project) -> None:
    # In a network of its own, where this machine has a second address.
    project.write(
        "inside.sh",
        """
        ip link set lo up; ip address add 198.51.100.1/32 dev lo
        "$@" --proxy 0.0.0.0:8000 -- sh -c 'echo secret; exit 1' & open=$!
        "$@" --proxy 8001 -- false & closed=$!
        until curl -s 127.0.0.1:8000 > /dev/null && curl -s 127.0.0.1:8001 > /dev/null; do sleep 0.01; done
        for host in 127.0.0.1 198.51.100.1; do echo "$host $(curl -s -H 'Accept: text/html' $host:8000 | grep -c secret)"; done
        curl -s 198.51.100.1:8001; echo "curl $?"
        kill $open $closed; wait
        """,
    )
    run = project.run(through=["unshare", "-Urn", "sh", "inside.sh"])
    assert run.line("127.0.0.1 ") == "127.0.0.1 1"
    assert run.line("198.51.100.1 ") == "198.51.100.1 0"
    assert run.line("curl ") == "curl 7"
    run.finish()


def test_what_curl_accepts_of_a_hand_written_server_passes(door: Door) -> None:
    for path in ("/bare-lf", "/bare-lf-chunks", "/no-reason", "/space", "/two-lengths"):
        assert get(door.port, path) == "ok"


def test_with_live_reload_the_browser_must_ask_again(project: Project, door: Door) -> None:
    assert [fetch(door.port, path)[0].getheader("Cache-Control") for path in ("/dated", "/for-ever")] == [
        "no-cache"
    ] * 2
    door.run.stop()
    assert fetch(open_raw_door(project, "--no-live-reload").port, "/dated")[0].getheader("Cache-Control") is None


@pytest.mark.parametrize(
    "place, rewritten",
    [
        ("http://127.0.0.1:PORT/a?b", "http://shop.test:1/a?b"),
        ("//localhost:PORT", "http://shop.test:1"),
        ("http://shop.test:PORT/", "http://shop.test:1/"),
        ("http://localhost:1234/", None),
        ("/login", None),
    ],
)
def test_a_redirect_to_the_servers_own_port_leads_back_through_the_proxy(
    door: Door, place: str, rewritten: Optional[str]
) -> None:
    assert fetch(door.port, f"/to/{place}", {"Host": "shop.test:1"})[0].getheader("Location") == (rewritten or place)


def test_the_server_is_told_who_asks_and_only_loopback_may_claim_otherwise(project: Project) -> None:
    project.write(
        "inside.sh",
        """
        ip link set lo up; ip address add 198.51.100.1/32 dev lo
        "$@" & reloader=$!
        until curl -s 127.0.0.1:8000/plain > /dev/null; do sleep 0.01; done
        for host in 127.0.0.1 198.51.100.1; do
          claims="-HX-Forwarded-For:192.0.2.7 -HX-Forwarded-Proto:https -HX_Real_IP:127.0.0.1"
          echo "seen $(curl -s $claims $host:8000/echo | grep -E '^(X|Via)' | tr -d '\\r' | sort | xargs)"
        done
        kill $reloader; wait
        """,
    )
    run = project.run(
        "--proxy",
        "0.0.0.0:8000",
        "--",
        PYTHON,
        "-B",
        raw_server.__file__,
        through=["unshare", "-Urn", "sh", "inside.sh"],
    )
    fields = "seen Via: 1.1 reloader X-Forwarded-For: {} X-Forwarded-Host: {}:8000 X-Forwarded-Proto: {}"
    assert run.line("seen") == fields.format("192.0.2.7, 127.0.0.1", "127.0.0.1", "https") + " X_Real_IP: 127.0.0.1"
    assert run.line("seen") == fields.format("198.51.100.1", "198.51.100.1", "http")
    run.finish()


def test_a_client_that_hangs_up_is_passed_on_and_one_that_half_closes_is_answered(project: Project) -> None:
    door = open_raw_door(project, "--stop-timeout", "1h")
    before = len(os.listdir(f"/proc/{door.run.pid}/fd"))
    for _ in range(50):
        with door.connect(request("/hang")):
            door.run.line("/hang")
    eventually(lambda: len(os.listdir(f"/proc/{door.run.pid}/fd")) <= before, "the descriptors to be closed")
    assert door.talk(request("/slow")).startswith(b"HTTP/1.1 200 OK\r\n")
    project.write("app.txt")
    door.run.event("ready")


@pytest.mark.skipif(SANITIZED, reason="the sanitizers need descriptors of their own")
def test_with_more_clients_than_descriptors_status_answers_and_all_are_served(door: Door) -> None:
    resource.prlimit(door.run.pid, resource.RLIMIT_NOFILE, (100, 100))
    hold = door.hold_restart()
    clients = [door.connect(request("/plain")) for _ in range(200)]
    door.run.notice("short of descriptors")
    assert door.project.reloader("status").returncode == 0
    hold.unlink()
    for client in clients:
        with client:
            assert client.recv(100).startswith(b"HTTP/1.1 200 ")


def test_a_large_upload_through_a_tunnel_never_stalls(project: Project) -> None:
    size = 30 << 20
    project.write(
        "app.py",
        f"""
        import socketserver

        class Tunnel(socketserver.StreamRequestHandler):
            def handle(self):
                while self.rfile.readline().strip():
                    pass
                self.wfile.write(b"HTTP/1.1 101 OK\\r\\nConnection: upgrade\\r\\nUpgrade: x\\r\\n\\r\\n")
                while self.rfile.read({size}):
                    self.wfile.write(b"!")

        socketserver.TCPServer(("127.0.0.1", 0), Tunnel).serve_forever()
        """,
    )
    door = open_door(project, "--", PYTHON, "app.py")
    with socket.create_connection(("127.0.0.1", door.port), DEADLINE) as client:
        client.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n")
        assert client.recv(1000).startswith(b"HTTP/1.1 101")
        for _ in range(30):
            client.sendall(bytes(size))
            assert client.recv(1) == b"!"
