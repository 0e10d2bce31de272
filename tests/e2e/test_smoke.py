"""`reloader smoke` can be trusted both ways."""

import signal
import xml.etree.ElementTree as xml

import pytest
from apps import write_apps
from harness.project import Project
from harness.system import CHILD, PYTHON, RELOADER, SERVER, eventually, free_port


def fails(project: Project, *arguments: str, code: int = 1) -> str:
    """The verdict of a run that must fail, leave nothing, and say the same in its report."""
    done = project.reloader("smoke", "--junit", "../reports/smoke.xml", *arguments)
    assert done.returncode == code, done.stderr
    assert not project.survivors() or project.instances
    [failure] = xml.parse(project.outside / "reports/smoke.xml").iter("failure")
    verdict = done.stderr.splitlines()[-1]
    assert verdict.endswith(failure.attrib["message"])
    return verdict.removeprefix("reloader: smoke failed at ")


@pytest.mark.parametrize(
    "server",
    [[SERVER], [PYTHON, "app.py"], ["node", "app.js"], ["sh", "-c", "exec gunicorn -b 127.0.0.1:$PORT wsgi:app"]],
)
def test_real_servers_pass(project: Project, server: list[str]) -> None:
    write_apps(project)
    port = free_port()
    checks = [
        "--check",
        f"http://localhost:{port}/",
        "--check",
        f'test "$(curl -s $RELOADER_URL) $PORT" = "one {port}"',
    ]
    done = project.reloader(
        "smoke", "--env", f"PORT={port}", *checks, "--reloads", "2", "--junit", "out.xml", "--", *server
    )
    assert done.returncode == 0, done.stderr
    suite = xml.parse(project.root / "out.xml").find("testsuite")
    assert suite is not None and (suite.get("tests"), suite.get("failures")) == ("10", "0")
    assert not project.survivors()


def test_it_takes_no_lock_reads_no_input_and_has_its_keys_in_the_file(project: Project) -> None:
    project.write("reloader.toml", f'command = "cat; exec {SERVER}"\n[smoke]\ncheck = [["touch", "checked"]]')
    project.run().event("ready")
    assert project.sh(f"echo mine | ({RELOADER} smoke -q; cat)") == "mine\n"
    assert (project.root / "checked").exists()


@pytest.mark.parametrize(
    "arguments, verdict",
    [
        (["--build", "exit 3", "--", SERVER], '"start": the build exited with code 3'),
        (["--", "false"], '"start": it exited with code 1 by itself'),
        (["--", "sh", "-c", "sleep 600 &"], '"start": it exited with code 0 by itself'),
        (["--ready-timeout", "100ms", "--", CHILD], '"start": not ready after 100 ms: it listens on no port'),
        (["--timeout", "300ms", "--", CHILD], '"start": the run took longer than --timeout 300 ms; it listens on no'),
        (["--check", "exit 4", "--", SERVER], '"check exit 4": it exited with code 4'),
        (["--timeout", "1s", "--check", "sleep 600", "--", SERVER], '"check sleep 600": the run took longer'),
        (["--", "timeout", "0.5", SERVER], '"stay up for 1 s": it exited with code 124'),
        (
            ["--check", "true", "--reloads", "5", "--", "sh", "-c", f"[ $RELOADER_GENERATION != 4 ] && exec {SERVER}"],
            '"reload 3: restart": it exited with code 1',
        ),
        (
            ["--check", "true", "--", "sh", "-c", f"trap 'exit 5' TERM; {SERVER} & wait"],
            '"stop": it exited with code 5 while',
        ),
        (
            ["--check", "true", "--", "sh", "-c", f"trap 'kill -9 $$' TERM; {SERVER} & wait"],
            '"stop": it died of SIGKILL while',
        ),
        (
            ["--check", "true", "--stop-timeout", "100ms", "--", "sh", "-c", f"trap '' TERM; {SERVER}"],
            '"stop": it was still running 100 ms after SIGTERM',
        ),
    ],
)
def test_it_fails_with_the_step_and_the_cause(project: Project, arguments: list[str], verdict: str) -> None:
    assert fails(project, *arguments).startswith(verdict)


def test_a_missing_command_is_127(project: Project) -> None:
    assert "cannot run ./nothing" in fails(project, "--", "./nothing", code=127)


def test_gunicorn_with_an_app_that_cannot_be_imported_fails(project: Project) -> None:
    project.write("wsgi.py", "import no_such_module")
    assert "by itself" in fails(project, "--", "gunicorn", "-b", f"127.0.0.1:{free_port()}", "wsgi:app")
    assert "no_such_module" in (project.outside / "reports/smoke.xml").read_text()


def test_a_stranger_that_answers_200_never_passes(project: Project) -> None:
    stranger = project.run("--", SERVER)
    pid = stranger.event("started")["pid"]
    url = f"http://127.0.0.1:{stranger.port()}/"
    assert f"is taken by test_server (pid {pid})" in fails(project, "--ready", url, "--", CHILD)
    assert f"is taken by test_server (pid {pid})" in fails(project, "--check", url, "--", SERVER)


def test_http_500_fails_as_a_check_and_as_readiness(project: Project) -> None:
    write_apps(project)
    project.write("words.py", "ANSWER = 1")
    port = free_port()
    rest = [f"http://127.0.0.1:{port}/", "--env", f"PORT={port}", "--", PYTHON, "app.py"]
    assert fails(project, "--check", *rest).endswith("gave 500 Internal Server Error")
    assert fails(project, "--ready-timeout", "3s", "--ready", *rest).endswith("gave 500 Internal Server Error")


def test_the_report_is_valid_xml_for_any_bytes(project: Project) -> None:
    project.write(
        "bytes", bytes(range(256)) + "]]></failure>&é\uffff\x1b[31mred".encode() + b"\xed\xa0\x80\xf4\x90\x80\x80\xc3"
    )
    fails(project, "--", "cat", "bytes")
    text = "".join(xml.parse(project.outside / "reports/smoke.xml").getroot().itertext())
    assert "]]></failure>&éred" in text


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_cancelled_job_leaves_nothing(project: Project, number: signal.Signals) -> None:
    check = "setsid sleep 600 & echo checking; wait"
    run = project.spawn(
        RELOADER, "smoke", "--build", "sleep 600 &", "--check", check, "--junit", "out.xml", "--", SERVER
    )
    run.lines.next(lambda line: line == "checking", "the check")
    run.send(number)
    assert run.finish() == -number
    eventually(lambda: not project.survivors(), "all processes to end")
    assert ("interrupted by SIGTERM" in (project.root / "out.xml").read_text()) == (number == signal.SIGTERM)
