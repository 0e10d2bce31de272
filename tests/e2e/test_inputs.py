"""Never stale: what the program is made of counts wherever it lies, with the real tools and no option."""

import json
import os
import zipfile
from pathlib import Path

import pytest
from apps import GO_SERVER, LINK_SERVER, NODE, RUST_SERVER, WSGI, say_in_cpp
from harness.instance import Instance
from harness.project import Project
from harness.system import CHILD, PYTHON, eventually, get

PYTHON_SERVER = """
    import http.server
    import words

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(words.ANSWER.encode())

    http.server.HTTPServer(("127.0.0.1", 0), Handler).serve_forever()
"""
FIRST_BUILD = 300  # From 1.20 on, Go first has to compile its standard library.


def answer_after_wait(project: Project) -> str:
    waited = project.reloader("wait")
    assert waited.returncode == 0, waited.stderr
    return get(json.loads(project.reloader("status", "--json").stdout)[0]["port"])


def first_answer(run: Instance) -> str:
    return get(run.event("ready", deadline=FIRST_BUILD)["port"])


def pack_for_npm(project: Project, version: int, answer: str, script: str = "true") -> None:
    manifest = {"name": "words", "version": f"{version}.0.0", "main": "a/b/c.js", "scripts": {"postinstall": script}}
    project.write("../package/package.json", json.dumps(manifest))
    project.write("../package/a/b/c.js", f"module.exports = {answer!r}")
    project.sh(f"tar -C .. -czf ../words{version}.tgz package")


def pack_for_pip(project: Project, version: int, answer: str) -> Path:
    path = project.outside / f"words-{version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr("words/__init__.py", f"ANSWER = {answer!r}")
        wheel.writestr(f"words-{version}.dist-info/METADATA", f"Metadata-Version: 2.1\nName: words\nVersion: {version}")
        wheel.writestr(
            f"words-{version}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any"
        )
        wheel.writestr(f"words-{version}.dist-info/RECORD", "")
    return path


def make_venv(project: Project) -> str:
    """Returns the command that installs into it."""
    project.sh(f"{PYTHON} -m venv --without-pip --system-site-packages .venv")
    project.write("app.py", PYTHON_SERVER)
    return ".venv/bin/python -m pip install -q --no-index --no-build-isolation --no-deps"


def test_tsc_in_another_terminal_writes_an_ignored_folder(project: Project) -> None:
    project.git_init()
    project.write(".gitignore", "dist\n")
    project.write(
        "tsconfig.json",
        json.dumps({"compilerOptions": {"outDir": "dist", "allowJs": True, "types": [], "lib": ["es5"]}}),
    )
    project.write("src/app.js", NODE)
    project.write("src/words.ts", "export = 'one'")
    compiler = project.spawn("tsc", "-w", "--preserveWatchOutput")
    compiler.line("Watching for file changes")
    assert get(project.run("--", "node", "dist/app.js").port()) == "one"
    for answer in ("two", "three"):
        project.write("src/words.ts", f"export = {answer!r}")
        compiler.line("Watching for file changes")
        assert answer_after_wait(project) == answer


@pytest.mark.parametrize("command", ["npm start", "sh start.sh"])
def test_ignored_settings_count_behind_a_wrapper_even_before_they_exist(each_mode: Project, command: str) -> None:
    project = each_mode
    project.write(".gitignore", "local*\n")
    project.write("package.json", '{"scripts": {"start": "sh start.sh"}}')
    project.write("start.sh", "node app.js; true")
    project.write("app.js", NODE)
    project.write("words.js", "try { module.exports = require('./local.json').word } catch { module.exports = 'none' }")
    run = project.run("--", *command.split())
    assert get(run.port()) == "none"
    for word in ("one", "two"):
        project.write("local.json", json.dumps({"word": word}))
        assert get(run.port()) == word


def test_a_python_module_that_git_ignores_counts_once_it_appears(project: Project) -> None:
    project.write(".gitignore", "local_settings.py\n")
    project.write("app.py", PYTHON_SERVER)
    project.write("words.py", "try: from local_settings import ANSWER\nexcept ImportError: ANSWER = 'none'")
    run = project.run("--", PYTHON, "app.py")
    assert get(run.port()) == "none"
    project.write("local_settings.py", "ANSWER = 'mine'")
    assert get(run.port()) == "mine"


def test_an_npm_workspace_sibling_counts_and_ls_and_explain_say_so(project: Project) -> None:
    project.write("package.json", '{"workspaces": ["packages/*"]}')
    project.write("packages/words/package.json", '{"name": "words", "version": "1.0.0"}')
    sibling = project.write("packages/words/index.js", "module.exports = 'one'")
    project.write("packages/app/package.json", '{"name": "app", "scripts": {"start": "node app.js"}}')
    project.write("packages/app/app.js", NODE.replace("./words.js", "words"))
    project.sh("npm install --offline --silent")
    run = project.run("--", "npm", "start", folder="packages/app")
    assert get(run.port()) == "one"
    sibling.write_text("module.exports = 'two'")
    assert get(run.port()) == "two"
    assert str(sibling) in project.reloader("ls", folder="packages/app").stdout.splitlines()
    answer = project.reloader("explain", str(sibling), folder="packages/app").stdout
    assert "is watched: read by node, pid " in answer and answer.endswith(", at start\n")


def test_an_npm_install_revives_and_an_upgrade_is_one_restart_after_its_scripts(each_mode: Project) -> None:
    project = each_mode
    pack_for_npm(project, 1, "one")
    pack_for_npm(project, 2, "unfinished", "sleep 1; echo \"module.exports = 'two'\" > a/b/c.js")
    project.write("package.json", "{}")
    project.write("app.js", NODE.replace("./words.js", "words"))
    project.sh("npm install --offline --silent ../words1.tgz; rm -r node_modules")
    run = project.run("--", "node", "app.js")
    run.event("exited")
    project.sh("npm ci --offline --silent")
    assert get(run.port()) == "one"
    project.sh("npm install --offline --silent --ignore-scripts=false ../words2.tgz")
    assert get(run.port()) == answer_after_wait(project) == "two"
    assert len(run.all("started")) == 3


def test_a_pip_install_revives_and_an_upgrade_is_one_restart(each_mode: Project) -> None:
    project = each_mode
    install = make_venv(project)
    run = project.run("--", ".venv/bin/python", "app.py")
    run.event("exited")
    for version, answer in enumerate(["one", "two"], start=1):
        project.sh(f"{install} {pack_for_pip(project, version, answer)}")
        assert get(run.port()) == answer_after_wait(project) == answer
    assert len(run.all("started")) == 3


def test_an_editable_python_install_counts(project: Project) -> None:
    project.write("../lib/setup.py", "from setuptools import setup; setup(name='words', py_modules=['words'])")
    project.write("../lib/words.py", "ANSWER = 'one'")
    project.sh(f"{make_venv(project)} -e ../lib")
    run = project.run("--", ".venv/bin/python", "app.py")
    assert get(run.port()) == "one"
    for answer in ("two", "six"):
        project.write("../lib/words.py", f"ANSWER = {answer!r}")
        assert answer_after_wait(project) == answer


@pytest.mark.parametrize("options", [[], ["--trace"]])
def test_a_cargo_path_dependency_counts_though_the_first_build_had_nothing_to_do(
    project: Project, options: list[str]
) -> None:
    manifest = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
    project.write("../words/Cargo.toml", manifest.format("words"))
    project.write("../words/src/lib.rs", 'pub const ANSWER: &str = "one";')
    project.write("Cargo.toml", manifest.format("app") + '[dependencies]\nwords = { path = "../words" }')
    project.write("src/main.rs", RUST_SERVER.replace('"WORD"', "words::ANSWER"))
    project.sh("cargo build -q --offline")
    run = project.run(*options, "--build", "cargo build -q --offline", "--", "target/debug/app")
    assert first_answer(run) == "one"
    project.write("../words/src/lib.rs", 'pub const ANSWER: &str = "two";')
    assert get(run.port()) == answer_after_wait(project) == "two"
    assert (len(run.all("build_started")), len(run.all("started"))) == (2, 2)


@pytest.mark.parametrize("link", ["replace", "work", "ignored"])
def test_go_code_outside_the_tree_counts_and_a_test_file_does_not_restart(project: Project, link: str) -> None:
    folder = "gen/words" if link == "ignored" else "../words"
    project.write(
        "go.mod",
        "module app.test\ngo 1.19\n"
        + ("require words.test v0.0.0\nreplace words.test => ../words" if link == "replace" else ""),
    )
    project.write("../words/go.mod", "module words.test\ngo 1.19")
    project.write(".gitignore", "gen/\nbin/\n")
    if link == "work":
        project.write("go.work", "go 1.19\nuse (\n.\n../words\n)")
    package = "app.test/gen/words" if link == "ignored" else "words.test"
    project.write("main.go", GO_SERVER.replace('"WORD"', "words.Answer").replace('"net";', f'"net"; "{package}";'))
    project.write(f"{folder}/words.go", 'package words\nconst Answer = "one"')
    run = project.run("--build", "go build -o bin/server .", "--", "bin/server")
    assert first_answer(run) == "one"
    project.write(f"{folder}/words.go", 'package words\nconst Answer = "two"')
    assert get(run.port()) == answer_after_wait(project) == "two"
    project.write("main_test.go", "package main")
    run.event("kept")
    assert answer_after_wait(project) == "two" and len(run.all("started")) == 2


@pytest.mark.parametrize("options", [[], ["--trace"]])
def test_a_source_a_header_and_a_static_library_of_the_build_count(each_mode: Project, options: list[str]) -> None:
    project = each_mode
    archive = "cd ../lib; c++ -c tail.cpp; ar rcs libtail.a tail.o"
    project.write("../lib/head.h", '#define HEAD "1"')
    project.write("../lib/tail.cpp", "char tail() { return '1'; }")
    source = '#include "../lib/head.h"\nchar tail(), text[] = HEAD "{}?";\nconst char* answer() {{ text[2] = tail(); return text; }}'
    project.write("answer.cpp", source.format(1))
    project.write(
        "Makefile",
        f"server: answer.cpp ../lib/head.h ../lib/libtail.a\n\tc++ $< ../lib/libtail.a {LINK_SERVER} -o $@\n",
    )
    project.sh(f"({archive}); make")
    run = project.run(*options, "--build", "make -s", "--", "./server")
    assert get(run.port()) == "111"
    project.write("../lib/head.h", '#define HEAD "2"')
    assert get(run.port()) == "211"
    project.write("answer.cpp", source.format(2))
    assert get(run.port()) == "221"
    project.sh(f"sed -i s/1/2/ ../lib/tail.cpp; {archive}")
    assert get(run.port()) == "222"


def test_a_tracked_file_counts_though_a_rule_ignores_it(each_mode: Project) -> None:
    project = each_mode
    project.git_init()
    project.sh("mkdir -p lib/deep; echo 'lib/' > .gitignore; echo '*.gen' >> .gitignore")
    project.sh("touch lib/deep/tracked lib/deep/untracked lib/later a.gen b.gen; git add -f lib/deep/tracked a.gen")
    assert project.ls() == [".gitignore", "a.gen", "lib/deep/tracked"]
    assert '"lib/" (.gitignore:1) ignores' in project.reloader("explain", "lib/later").stdout
    run = project.run_child()
    project.write("lib/deep/untracked", "2")
    project.write("lib/deep/tracked", "2")
    assert run.start().changed == ["lib/deep/tracked"]
    project.sh("git add -f lib/later")
    eventually(lambda: "lib/later" in project.ls(), "the index to be read")
    project.write("lib/later", "2")
    run.starts.next(lambda start: "lib/later" in start.changed, "its restart")


def test_a_subtree_that_is_moved_into_a_folder_of_the_build_counts(project: Project) -> None:
    project.write("../plugin/a.py")
    run = project.run_child("--build", "test -e src || { mkdir draft; mv draft src; }; touch src")
    project.sh("mv ../plugin src/plugin")
    assert run.start().changed == ["src/plugin/a.py"]


@pytest.mark.parametrize("launcher", ["child", "build"])
def test_a_save_by_an_editor_that_we_have_launched_counts(project: Project, launcher: str) -> None:
    os.mkfifo(project.outside / "go")
    edit = (
        'test -e ../done || setsid vim -es -u NONE -i NONE -c "!touch ../done; cat ../go" -c s/one/two/ -c wq app.txt &'
    )
    project.write("app.txt", "one")
    run = project.run(
        *(["--build", edit, "--", CHILD] if launcher == "build" else ["--", "sh", "-c", f"{edit} exec {CHILD}"])
    )
    run.start("one")
    project.write("../go")
    run.start("two")


def test_a_save_that_the_builds_formatter_rewrites_is_compiled(each_mode: Project) -> None:
    project = each_mode
    os.mkfifo(project.outside / "go")
    project.write("a.c", "one")
    project.write(
        "Makefile",
        "app.txt: a.c\n\t@text=$$(cat a.c); if [ $$text = two ]; then echo has read; cat ../go; fi; echo $$text > $@\n",
    )
    run = project.run("--build", "make -s && sed -i 's/ *$//' a.c && touch ../formatted", "--", CHILD)
    run.start("one")
    (project.outside / "formatted").unlink()
    project.write("a.c", "two")
    run.line("has read")
    with run.suspended():
        project.write("a.c", "six  ")
        project.write("../go")
        eventually((project.outside / "formatted").exists, "the formatter")
    run.start("six")


def test_no_time_outside_the_project_is_altered_for_a_save_during_a_build(project: Project) -> None:
    os.mkfifo(project.outside / "go")
    run = project.run("--build", "test -e saved || { echo held; cat ../go; echo x > ../note; sleep 600; }", "--", CHILD)
    run.line("held")
    with run.suspended():
        project.write("saved")
        project.write("../go")
        eventually(lambda: (project.outside / "note").exists() and (project.outside / "note").read_text(), "the note")
        written = (project.outside / "note").stat().st_mtime_ns
    run.start()
    assert (project.outside / "note").stat().st_mtime_ns == written


def test_the_users_word_stands(project: Project) -> None:
    project.write(".gitignore", "gen/\n")
    for options in (["-w", "sentinel.txt"], ["-e", "md,txt"], ["-i", "gen"], ["--no-preload"]):
        project.write("gen/app.in", "one")
        run = project.run_child(*options, "--ready", "alive:50ms", "--env", "SHOW=gen/app.in", content=None)
        run.event("ready")
        project.write("gen/app.in", "two")
        assert project.reloader("wait").returncode == 0
        project.expect_no_restart(run)
        run.stop()
    run = project.run_child("--env", "SHOW=gen/app.in", content=None)
    project.write("gen/app.in", "three")
    run.start("three")


def test_outside_the_tree_served_data_does_not_count_but_late_code_does(project: Project) -> None:
    lazy = "__import__('late').WORD + open('../data/page.txt').read()"
    project.write(
        "app.py",
        PYTHON_SERVER.replace("import words", "import sys; sys.path.append('../data')").replace(
            "words.ANSWER", f"({lazy})"
        ),
    )
    project.write("../data/late.py", "WORD = 'a'")
    project.write("../data/page.txt", "1")
    run = project.run("--", PYTHON, "app.py")
    assert get(run.port()) == "a1"
    project.write("../data/page.txt", "2")
    assert answer_after_wait(project) == "a2" and len(run.all("started")) == 1
    project.write("../data/late.py", "WORD = 'b'")
    assert answer_after_wait(project) == "b2"


def test_a_failed_build_is_tried_again_when_its_missing_header_appears(project: Project) -> None:
    say_in_cpp(project, "one", "../lib/real.h")
    project.write("answer.cpp", '#include "answer.h"')
    run = project.run("--build", f"c++ -I../lib answer.cpp {LINK_SERVER} -o server", "--", "./server")
    run.event("build_finished", ok=False)
    project.sh("mv ../lib/real.h ../lib/answer.h")
    assert get(run.port()) == "one"


def test_what_a_gunicorn_worker_reads_as_it_starts_counts(project: Project) -> None:
    project.write(".gitignore", "instance")
    project.write("instance/answer.txt", "one")
    project.write("words.py", "import time; time.sleep(0.3); ANSWER = open('instance/answer.txt').read()")
    project.write("wsgi.py", WSGI)
    assert first_answer(project.run("--", "gunicorn", "-b", "127.0.0.1:0", "wsgi:app")) == "one"
    project.write("instance/answer.txt", "two")
    assert answer_after_wait(project) == "two"


def test_settings_that_the_child_has_created_count(project: Project) -> None:
    project.write(".gitignore", "local.json")
    project.write("app.js", NODE)
    create = "if (!fs.existsSync('local.json')) fs.writeFileSync('local.json', '\"one\"')"
    project.write("words.js", f"const fs = require('fs'); {create}; module.exports = require('./local.json')")
    assert first_answer(project.run("--", "node", "app.js")) == "one"
    project.write("local.json", '"two"')
    assert answer_after_wait(project) == "two"


def test_an_ignored_file_that_go_embeds_counts(project: Project) -> None:
    project.write(".gitignore", "dist\nbin")
    project.write("go.mod", "module server\ngo 1.19")
    project.write("dist/word.txt", "one")
    project.write("main.go", GO_SERVER.replace('"WORD"', "word"))
    project.write("word.go", 'package main\nimport _ "embed"\n//go:embed dist/*.txt\nvar word string')
    assert first_answer(project.run("--build", "go build -o bin/server .", "--", "bin/server")) == "one"
    project.write("dist/word.txt", "two")
    assert answer_after_wait(project) == "two"


def test_esbuild_is_said_to_be_unseen_and_its_bundle_builds_nothing(project: Project) -> None:
    project.write(".gitignore", "dist")
    project.write("app.js", NODE)
    project.write("words.js", "module.exports = 'one'")
    build = "esbuild app.js --bundle --platform=node --outfile=dist/app.js --banner:js=//$(date +%N)"
    run = project.run("--build", build, "--", "node", "dist/app.js")
    run.notice("in the build, esbuild is static or written in Go")
    assert first_answer(run) == "one"
    project.write("words.js", "module.exports = 'two'")
    assert answer_after_wait(project) == "two"
    assert len(run.all("build_started")) == 2


def test_ignored_json_counts_if_it_is_required_while_serving_but_not_if_it_is_read(project: Project) -> None:
    project.write(".gitignore", "*.json\n")
    for name in ("code.json", "data.json"):
        project.write(name, '"one"')
    project.write(
        "app.js",
        """
        const fs = require("fs");
        require("http").createServer((request, response) => {
          if (fs.statSync("data.json").size) fs.readFileSync("data.json");
          response.end(require("./code.json"));
        }).listen(0, "127.0.0.1");
        """,
    )
    run = project.run("--", "node", "app.js")
    assert get(run.port()) == "one"
    for name in ("data.json", "code.json"):
        project.write(name, '"two"')
    assert get(run.port()) == "two"
    assert [event["paths"] for event in run.all("changed")] == [["code.json"]]
