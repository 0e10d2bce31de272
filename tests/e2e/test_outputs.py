"""Never needless: what the child writes, and what it never reads."""

import contextlib
import time

import pytest
from harness.instance import Instance
from harness.project import Project
from harness.system import CHILD, PYTHON, STATIC_CHILD, get

PYTHON_STORE = """
    import http.server, os, time

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            with open(self.path[1:], "w") as file:
                file.write(str(time.time()))
            self.send_response(200)
            self.end_headers()

    http.server.HTTPServer(("127.0.0.1", 0), Handler).serve_forever()
"""
GO_STORE = """
    package main
    import ("fmt"; "net"; "net/http"; "os"; "strings"; "time")
    func store(name string) {
        if whole := strings.TrimSuffix(name, ".draft"); whole != name {
            defer os.Rename(name, whole)
            defer time.Sleep(20 * time.Millisecond)
        }
        os.WriteFile(name, []byte(fmt.Sprint(time.Now())), 0666)
    }
    func main() {
        fmt.Println(os.Getenv("RELOADER_CHANGED"))
        go func() {
            for len(os.Args) > 1 {
                store(fmt.Sprint("uploads/", time.Now().UnixNano(), ".bin"))
                time.Sleep(50 * time.Millisecond)
            }
        }()
        listener, _ := net.Listen("tcp", "127.0.0.1:0")
        http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { store(r.URL.Path[1:]) }))
    }
"""


def build_go_store(project: Project) -> str:
    project.write("../store/main.go", GO_STORE)
    assert project.call("go", "build", "-o", "../store/server", "../store/main.go", deadline=300).returncode == 0
    (project.root / "uploads").mkdir()
    return str(project.outside / "store/server")


def changed_paths(project: Project, run: Instance) -> list[str]:
    assert project.reloader("wait").returncode == 0
    return [path for event in run.all("changed") for path in event["paths"]]


def test_uploads_and_state_never_restart_from_the_very_first_write(each_mode: Project) -> None:
    project = each_mode
    project.write("app.py", PYTHON_STORE)
    project.write("uploads/old.txt")
    project.write("state.json")
    run = project.run("--", PYTHON, "app.py")
    port = run.port()
    for number in range(5):
        get(port, f"/uploads/{number}.txt")
        get(port, "/state.json")
    assert changed_paths(project, run) == []
    assert len(run.notices("the child itself writes")) == 1
    project.write("state.json", "by a person")
    assert changed_paths(project, run) == ["state.json"]


def test_for_a_go_server_a_new_file_costs_no_restart_and_an_old_one_two(each_mode: Project) -> None:
    project = each_mode
    project.write("state.json")
    run = project.run("--", build_go_store(project))
    port = run.port()
    for number in range(6):
        with contextlib.suppress(ConnectionError):  # A restart may come before the answer.
            get(port, "/state.json")
        changed_paths(project, run)
        port = run.all("ready")[-1]["port"]
    for number in range(5):
        get(port, f"/uploads/{number}.png")
        get(port, f"/uploads/{number}.jpg.draft")
    assert changed_paths(project, run) == ["state.json"] * 2
    assert len(run.notices("the child itself seems to write")) == 1


def test_a_source_or_a_file_beside_tracked_ones_is_never_put_down_to_a_go_server(project: Project) -> None:
    project.git_init()
    project.sh("mkdir posts; touch posts/a.txt; git add posts")
    run = project.run("--", build_go_store(project))
    for name in ("posts/b.txt", "page.html"):
        with contextlib.suppress(ConnectionError):  # The restart may come before the answer.
            get(run.port(), f"/{name}")
        assert run.event("changed")["paths"] == [name]


def test_while_a_go_server_stores_uploads_all_that_a_person_saves_arrives(project: Project) -> None:
    project.write("notes.txt")
    run = project.run("--debounce", "1ms", "--", build_go_store(project), "busy")
    run.event("ready")
    for number in range(100):
        names = {"notes.txt", f"templates/{number}.html" if number % 2 else f"part{number}.go"}
        seen, shown = len(run.all("changed")), len(run.lines.items)
        for name in names:
            project.write(name, str(number))
        assert project.reloader("wait").returncode == 0
        # A change that comes while the old child stops gets no line of its own, but the new child is told.
        announced = {path for event in run.all("changed")[seen:] for path in event["paths"]}
        assert announced | (names & set(run.lines.items[shown:])) == names
        time.sleep(0.02)
    assert len(list((project.root / "uploads").iterdir())) > 100 and not run.notices("-i ")


def test_a_static_child_that_writes_at_each_start_is_not_restarted_for_it(each_mode: Project) -> None:
    each_mode.write("sentinel.txt")
    run = each_mode.run("--ready", "alive:300ms", "--env", "SCRIBBLE=state", "--", STATIC_CHILD)
    run.notice("the child itself seems to write state")
    assert changed_paths(each_mode, run) == []


def test_advice_to_ignore_names_the_folder(project: Project) -> None:
    project.write("out/old")
    run = project.run("--build", f"SCRIBBLE=out/$$ timeout 0.2 {STATIC_CHILD} > /dev/null; true", "--", CHILD)
    assert run.notice("changes with each build")["message"].endswith("add: -i /out/")


@pytest.mark.parametrize("options", [[], ["--trace"]])
@pytest.mark.parametrize(
    "use",
    [
        "json.load(open('shared.json')); json.dump(os.getpid(), open(sys.argv[1], 'w')); os.rename(sys.argv[1], 'shared.json')",
        "db = sqlite3.connect('shared.data', 10); db.execute('create table if not exists t (n)'); db.execute('insert into t values (1)'); db.commit()",
    ],
)
def test_two_services_that_share_a_file_leave_each_other_alone(project: Project, use: str, options: list[str]) -> None:
    project.write("shared.json", "0")
    project.write("app.py", f"import json, os, sqlite3, sys, time\n{use}\nprint('up'); time.sleep(600)")
    table = '[service.{0}]\ncommand = "' + PYTHON + ' app.py {0}"\nready = "log:up"\n'
    project.write("reloader.toml", table.format("a") + table.format("b"))
    run = project.run(*options)
    run.event("ready")
    for service in "abab":
        assert project.reloader("wait").returncode == 0
        project.reloader("restart", service)
    assert changed_paths(project, run) == []


def test_code_that_one_service_generates_restarts_another(project: Project) -> None:
    project.write(".gitignore", "*.js\n")
    project.write("words.in", "one")
    project.write(
        "reloader.toml",
        f"""
        [service.compiler]
        command = "cp words.in words.js; echo done; exec sleep 600"
        ready = "log:done"
        [service.app]
        command = ["{CHILD}"]
        env.SHOW = "words.js"
        after = "compiler"
        ignore = "*.in"
        """,
    )
    run = project.run()
    run.start("one")
    project.write("words.in", "two")
    run.start("two")


def test_prose_restarts_only_if_it_is_read_or_touched(project: Project) -> None:
    for name in ("README.md", "docs/guide.rst", "content/post.md"):
        project.write(name, "one")
    run = project.run_child("--ready", "alive:50ms", "--build", "true", "--env", "SHOW=content/post.md", content=None)
    run.event("ready")
    project.write("README.md", "two")
    project.write("docs/guide.rst", "two")
    assert changed_paths(project, run) == []
    assert "is not watched: it is prose" in project.reloader("explain", "README.md").stdout
    project.write("content/post.md", "two")
    assert changed_paths(project, run) == ["content/post.md"]
    project.sh("touch README.md")
    assert changed_paths(project, run) == ["content/post.md", "README.md"]


@pytest.mark.parametrize(
    "words", [["--", STATIC_CHILD], ["--build", f"timeout 0.05 {STATIC_CHILD} > /dev/null; true", "--", CHILD]]
)
def test_prose_restarts_where_the_child_or_the_build_cannot_be_seen_into(project: Project, words: list[str]) -> None:
    project.write("README.md", "one")
    run = project.run("--ready", "alive:50ms", *words)
    run.event("ready")
    project.write("README.md", "two")
    assert changed_paths(project, run) == ["README.md"]


@pytest.mark.parametrize("name", ["state.json", "page.html"])
def test_a_write_that_the_child_begins_while_its_last_is_judged_is_its_own_too(project: Project, name: str) -> None:
    project.write(name)
    project.write(
        "app.py",
        """
        import sys, time
        for number in range(6000):
            with open(sys.argv[1] + sys.argv[2], "w") as file:
                file.write("x" * (1 + number % 50))
            time.sleep(number % 20 / 100_000)
        print("done", flush=True)
        time.sleep(600)
        """,
    )
    run = project.run("--ready", "log:done", "--", PYTHON, "app.py", "./", name)
    run.event("ready")
    assert changed_paths(project, run) == []
