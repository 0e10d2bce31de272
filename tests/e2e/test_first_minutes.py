"""init and completions."""

import json
import shutil

import pytest
from apps import CMAKE, GO_SERVER, MAKEFILE, NODE, RUST_SERVER, start_django_project, say_in_cpp, write_apps
from harness.project import Project
from harness.system import PYTHON, RELOADER, free_port, get
from harness.terminal import Terminal


def write_project(project: Project, kind: str, word: str) -> None:
    if kind in ("CMake", "Make"):
        say_in_cpp(project, word)
    elif kind == "Cargo":
        project.write("src/main.rs", RUST_SERVER.replace("WORD", word))
    elif kind == "Go":
        project.write("main.go", GO_SERVER.replace("WORD", word))
    else:
        project.write(
            *(("words.js", f"module.exports = '{word}'") if kind == "Node" else ("words.py", f"ANSWER = '{word}'"))
        )


@pytest.mark.parametrize(
    "kind, tool, files",
    [
        ("CMake", "cmake", {"CMakeLists.txt": CMAKE}),
        ("Make", "make", {"Makefile": MAKEFILE}),
        ("Cargo", "cargo", {"Cargo.toml": '[package]\nname = "my-app"\nversion = "0.1.0"\nedition = "2021"'}),
        ("Go", "go", {"go.mod": "module example.test/app\ngo 1.19"}),
        ("Node", "npm", {"package.json": json.dumps({"scripts": {"start": "node app.js"}}), "app.js": NODE}),
        ("Python", "python3", {}),
    ],
)
def test_init_writes_a_config_that_works_as_written(
    project: Project, kind: str, tool: str, files: dict[str, str]
) -> None:
    assert shutil.which(tool), f"{tool} is not installed"
    if kind == "Python":
        write_apps(project)
    for name, text in files.items():
        project.write(name, text)
    write_project(project, kind, "one")
    done = project.reloader("init")
    assert done.returncode == 0 and f"guessed a {kind}" in done.stderr
    run = project.run()
    # From 1.20 on, Go first has to compile its standard library.
    run.events.next(lambda event: event["event"] in ("build_finished", "started"), "the first build", deadline=300)
    assert get(run.port()) == "one"
    write_project(project, kind, "two")
    assert project.reloader("wait").returncode == 0
    assert get(run.port(generation=2)) == "two" and len(run.all("started")) == 2


def test_init_for_django_and_a_procfile(project: Project) -> None:
    # Their ports are fixed, so they run in a network of their own.
    def smoke() -> str:
        script = f"ip link set lo up; {RELOADER} smoke -q --check 'curl -s $RELOADER_URL; echo \" on $PORT\"'"
        done = project.call("unshare", "-Urn", "sh", "-c", script)
        assert done.returncode == 0, done.stderr
        return done.stdout

    start_django_project(project)
    assert "guessed a Django project" in project.reloader("init").stderr
    assert "one on 8000" in smoke()
    (project.root / "reloader.toml").unlink()
    write_apps(project, "two")
    project.write(
        "Procfile", f'# comment\r\nweb: {PYTHON} "app.py"\r\nworker: sleep 600\r\nrelease: false\r\n'.encode()
    )
    assert "a Procfile with web, worker;" in project.reloader("init").stderr
    assert "two on 5000" in smoke()


def test_init_never_overwrites_and_says_when_it_cannot_guess(project: Project) -> None:
    assert "could not tell" in project.reloader("init").stderr
    project.write("reloader.toml", "# mine")
    assert project.reloader("init").returncode == 2
    assert (project.root / "reloader.toml").read_text() == "# mine"


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_tab_completes_commands_options_choices_and_services(project: Project, shell: str) -> None:
    project.write("reloader.toml", '[service.frontend]\n[service."$(touch${IFS}pwned)"]')
    project.sh(f"mkdir ../bin; ln -s {RELOADER} ../bin/reloader; {RELOADER} completions {shell} > ../completions")
    project.environment["PATH"] = f"{project.outside}/bin:{project.environment['PATH']}"
    cases = [
        ("expl", "explain"),
        ("run --stop-t", "--stop-timeout"),
        ("run --loop sel", "select"),
        ("wait fro", "frontend"),
    ]
    if shell == "fish":
        for typed, completed in cases:
            assert project.call(
                "fish", "-c", f"source ../completions; complete -C 'reloader {typed}'"
            ).stdout.startswith(completed)
        return
    terminal = Terminal(project)
    try:
        terminal.type("exec bash --norc\n" if shell == "bash" else "exec zsh -f\nautoload compinit; compinit -uD\n")
        terminal.type("source ../completions; echo loaded $?\n")
        terminal.expect("loaded 0")
        for typed, completed in cases:
            terminal.type(f"reloader {typed}\t")
            terminal.expect(completed[len(typed.split()[-1]) :])
            terminal.type("\x15")
    finally:
        print(terminal.screen)
        terminal.close()
    assert not (project.root / "pwned").exists()


@pytest.mark.parametrize(
    "files, expected",
    [
        ({"Procfile": "redis: redis-server\n"}, 'command = "redis-server"\nwatch = []'),
        ({"Procfile": "web: app\nrelease: migrate\n"}, '# command = "migrate"\n# ready = "exit"'),
        ({"Procfile": "web: app\nws: b $PORT", ".env": "PORT=3000"}, 'command = "app"\n\n[service.ws]'),
        ({"Procfile": "web: bin/site", "go.mod": "", "cmd/site/main.go": ""}, "go build -o bin/site ./cmd/site"),
        ({"go.mod": "", "cmd/admin/main.go": "", "cmd/server/main.go": ""}, "./cmd/server"),
        ({"package.json": '{"scripts": {"build": "nest build", "start": "nest start"}}'}, '["node", "dist/main"]'),
        (
            {"CMakeLists.txt": "project(shop)\nadd_executable(unit_tests t.cpp)\nadd_executable(${PROJECT_NAME}d m.c)"},
            "./build/shopd",
        ),
        (
            {"package.json": '{"workspaces": ["apps/*"]}', "apps/api/package.json": '{"scripts": {"start": "node ."}}'},
            'cwd = "apps/api/"',
        ),
        (
            {
                "Cargo.toml": '[workspace]\nmembers = ["crates/*"]',
                "crates/core/Cargo.toml": '[package]\nname = "core"',
                "crates/web/Cargo.toml": '[package]\nname = "shop"',
                "crates/web/src/main.rs": "",
            },
            "./target/debug/shop",
        ),
    ],
)
def test_what_init_makes_of_a_project(project: Project, files: dict[str, str], expected: str) -> None:
    for name, content in files.items():
        project.write(name, content)
    project.reloader("init")
    assert expected in (project.root / "reloader.toml").read_text()
    project.ls()


@pytest.mark.parametrize(
    "maker, variable", [("fastapi.FastAPI()", "UVICORN_PORT"), ("flask.Flask('a')", "FLASK_RUN_PORT")]
)
def test_init_for_fastapi_and_flask(project: Project, maker: str, variable: str) -> None:
    project.write("main.py", f"import {maker.split('.')[0]}\napp = {maker}\n@app.get('/')\ndef page(): return 'one'")
    project.reloader("init")
    assert "one" in get(project.run("--env", f"{variable}=0").port())


def test_an_enabled_release_task_runs_once(project: Project) -> None:
    project.write("Procfile", "release: sh release.sh\nworker: sleep 600")
    project.write("release.sh", "echo released")
    project.reloader("init")
    project.sh(r"sed -Ei '/service.release/,/then/ s/^# //' reloader.toml")
    run = project.run()
    run.event("ready", service="worker")
    project.write("release.sh", "echo changed")
    run.event("ready", service="worker", generation=2)
    assert [event["service"] for event in run.all("started")].count("release") == 1
