"""A server that answers with exact bytes, for the proxy's tests. The path chooses the answer."""

import gzip
import hashlib
import os
import socket
import socketserver
import time

PAGE = b"<!doctype html><html><head><title>t</title></head><body>page</body></html>"
HTML = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
MEGABYTE = bytes(range(256)) * 4096


def sized(head: bytes, body: bytes) -> bytes:
    return head + b"Content-Length: %d\r\n\r\n" % len(body) + body


ANSWERS = {
    "/plain": sized(b"HTTP/1.1 200 OK\r\nSet-Cookie: a=1\r\nSet-Cookie: b=2\r\nConnection: close\r\n", b"plain"),
    "/204": b"HTTP/1.1 204 No Content\r\n\r\n",
    "/304": b"HTTP/1.1 304 Not Modified\r\nContent-Length: 5\r\n\r\n",
    "/hints": b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + sized(b"HTTP/1.1 200 OK\r\n", b"late"),
    "/until-close": b"HTTP/1.0 200 OK\r\n\r\nuntil close",
    "/chunked": b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2;x=y\r\nab\r\n1\r\nc\r\n0\r\nSum: 1\r\n\r\n",
    "/ambiguous": b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
    "/garbage": b"what?\r\n\r\n",
    "/cut": b"HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\nhalf",
    "/page": sized(HTML + b'ETag: "1"\r\n', PAGE),
    "/page-gzip": sized(HTML + b"Content-Encoding: gzip\r\n", gzip.compress(PAGE, mtime=0)),
    "/page-chunked": HTML
    + b"Transfer-Encoding: chunked\r\n\r\n"
    + b"".join(b"1\r\n%c\r\n" % c for c in PAGE)
    + b"0\r\n\r\n",
    "/page-until-close": HTML + b"\r\n" + PAGE,
    "/bare-lf": b"HTTP/1.1 200 OK\nContent-Length: 2\n\nok",
    "/bare-lf-chunks": b"HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n1\no\n1\r\nk\r\n0\n\n",
    "/no-reason": b"HTTP/1.1 200\r\n\r\nok",
    "/space": b"HTTP/1.1 200 OK\r\nContent-Length : 2\r\nX-A\t: 1\r\n\r\nok",
    "/two-lengths": b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\ncontent-length: 2, 2\r\n\r\nok",
    "/other-lengths": b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nContent-Length: 1\r\n\r\nok",
    "/dated": sized(b"HTTP/1.1 200 OK\r\nLast-Modified: Wed, 01 Jan 2020 00:00:00 GMT\r\n", b"ok"),
    "/for-ever": sized(b"HTTP/1.1 200 OK\r\nCache-Control: max-age=31536000, immutable\r\n", b"ok"),
    "/fragment": sized(HTML, b"<li>item</li>"),
}


class Handler(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        head = b""
        while (line := self.rfile.readline()).strip():
            head += line
        if not head:
            return
        method, path = head.decode().split()[:2]
        print(f"request {method} {path}\n", end="")
        if b"100-continue" in head:
            self.wfile.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        digest = self.read_body(head.lower())
        if path in ANSWERS:
            answer = ANSWERS[path]
            self.wfile.write(answer[: answer.index(b"\r\n\r\n") + 4] if method == "HEAD" else answer)
        elif path == "/crash":
            os._exit(9)
        elif path == "/hang":
            time.sleep(600)
        elif path.startswith("/to/"):
            place = path[4:].replace("PORT", str(self.connection.getsockname()[1]))
            self.wfile.write(sized(f"HTTP/1.1 302 Found\r\nLocation: {place}\r\n".encode(), b""))
        elif path == "/events":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\ndata: hello\n\n")
            self.rfile.read()
        elif path == "/gigabyte":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % (1 << 30))
            for _ in range(1024):
                self.wfile.write(MEGABYTE)
        else:
            time.sleep(0.5 if path == "/slow" else 0)
            self.wfile.write(sized(b"HTTP/1.1 200 OK\r\n", head + digest.encode()))

    def read_body(self, head: bytes) -> str:
        digest = hashlib.sha1()
        if b"transfer-encoding: chunked" in head:
            while size := int(self.rfile.readline().split(b";")[0], 16):
                digest.update(self.rfile.read(size + 2)[:-2])
            self.rfile.readline()
        left = int(head.partition(b"content-length:")[2].partition(b"\r")[0] or 0)
        while left and (block := self.rfile.read(min(left, 1 << 20))):
            digest.update(block)
            left -= len(block)
        return digest.hexdigest()


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = socket.SOMAXCONN


if __name__ == "__main__":
    while os.path.exists("../hold"):
        time.sleep(0.005)
    Server(("127.0.0.1", 0), Handler).serve_forever()
