"""Real servers for reloader to supervise."""

from harness.project import Project
from harness.system import BUILD

LINK_SERVER = f"{BUILD}/libtest_server_core.a -pthread"

TORNADO = """
    import os, tornado.ioloop, tornado.web, tornado.websocket
    from words import ANSWER

    class Page(tornado.web.RequestHandler):
        def get(self):
            self.write(ANSWER)

    class Echo(tornado.websocket.WebSocketHandler):
        def on_message(self, message):
            self.write_message(ANSWER + ":" + message)

    tornado.web.Application([("/", Page), ("/ws", Echo)]).listen(int(os.environ.get("PORT", 0)), "127.0.0.1")
    tornado.ioloop.IOLoop.current().start()
"""

WSGI = """
    from words import ANSWER

    def app(environ, start_response):
        start_response("200 OK", [("Content-Type", "text/plain")])
        return [ANSWER.encode()]
"""

NODE = """
    const answer = require("./words.js");
    const where = process.env.LISTEN_FDS ? { fd: 3 } : { host: "127.0.0.1", port: Number(process.env.PORT || 0) };
    require("http").createServer((request, response) => response.end(answer)).listen(where);
"""

RUST_SERVER = """
    use std::io::{Read, Write};
    fn main() {
        for stream in std::net::TcpListener::bind("127.0.0.1:0").unwrap().incoming() {
            let mut stream = stream.unwrap();
            let _ = stream.read(&mut [0; 4096]);
            let _ = stream.write(["HTTP/1.0 200 OK\\r\\n\\r\\n", "WORD"].concat().as_bytes());
        }
    }
"""
GO_SERVER = """
    package main
    import ("net"; "net/http")
    func main() {
        listener, _ := net.Listen("tcp", "127.0.0.1:0")
        http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { w.Write([]byte("WORD")) }))
    }
"""

CMAKE = f"""
    cmake_minimum_required(VERSION 3.16)
    project(server CXX)
    add_executable(${{PROJECT_NAME}} answer.cpp)
    target_link_libraries(server {LINK_SERVER})
"""

MAKEFILE = f"""
BIN = server
all: $(BIN)
$(BIN): answer.o
\tc++ -o $@ $^ {LINK_SERVER}
\tstrip $@
answer.o: answer.cpp
\tc++ -c -MD answer.cpp
"""


def say_in_cpp(project: Project, answer: str, name: str = "answer.cpp") -> None:
    project.write(name, f'const char* answer() {{ return "{answer}"; }}\n')


def say(project: Project, answer: str) -> None:
    """Sets the answer of the Python and Node applications."""
    project.write("words.py", f"ANSWER = {answer!r}\n")
    project.write("words.js", f"module.exports = {answer!r};\n")


def write_apps(project: Project, answer: str = "one") -> None:
    project.write("app.py", TORNADO)
    project.write("wsgi.py", WSGI)
    project.write("app.js", NODE)
    project.write("app.txt", answer)
    say(project, answer)


def start_django_project(project: Project) -> None:
    project.sh("/usr/bin/python3 -m django startproject site1 .")
    write_django_view(project, "one")


def write_django_view(project: Project, answer: str) -> None:
    project.write(
        "site1/urls.py",
        f"""
        from django.db import connection
        from django.http import HttpResponse
        from django.urls import path

        def view(request):
            with connection.cursor() as cursor:
                cursor.execute("create table if not exists hits (n)")
                cursor.execute("insert into hits values (1)")
            return HttpResponse({answer!r})

        urlpatterns = [path("", view)]
        """,
    )
