"""A stop gives each program one signal, and the time to finish."""

import json

import pytest
from harness.project import Project
from harness.system import PYTHON, eventually, free_port
from harness.terminal import CTRL_C, PROMPT, Terminal

CLEANS_UP = """
    for (const name of ["SIGTERM", "SIGINT"]) {
        process.once(name, () => setTimeout(() => { console.log("cleaned up"); process.exit(0); }, 150));
    }
    require("http").createServer().listen(0, "127.0.0.1");
"""


@pytest.mark.parametrize("shell", ["/bin/bash", "/bin/dash"])
def test_a_server_under_npm_gets_one_signal(project: Project, shell: str) -> None:
    project.environment["npm_config_script_shell"] = shell
    project.write("package.json", '{"scripts": {"start": "node app.js"}}')
    project.write("app.js", CLEANS_UP)
    run = project.run("--", "npm", "start")
    for number in range(3):
        run.event("ready")
        project.write("app.txt", str(number))
        run.line("cleaned up")


def test_an_rq_worker_finishes_its_job(project: Project) -> None:
    port = free_port()
    project.write("jobs.py", "import time\ndef work():\n    print('job begun'); time.sleep(1); print('job done')")
    project.write(
        "reloader.toml",
        f"""
        [service.redis]
        command = "redis-server --port {port} --bind 127.0.0.1 --save ''"
        ready = "cmd:redis-cli -p {port} ping"
        watch = []
        [service.worker]
        command = "rq worker --url redis://127.0.0.1:{port}"
        ready = "log:Listening on"
        after = ["redis"]
        """,
    )
    run = project.run()
    run.event("ready", service="worker")
    project.sh(f"rq enqueue --url redis://127.0.0.1:{port} jobs.work")
    run.line("job begun")
    project.write("app.txt", "two")
    run.line("job done")
    run.event("ready", service="worker", generation=2)


@pytest.mark.parametrize("own_group", [False, True])
def test_a_helper_that_is_not_told_by_its_server_stops_at_once(project: Project, own_group: bool) -> None:
    project.write(
        "app.py",
        f"""
        import signal, subprocess, sys
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        subprocess.Popen(["sleep", "600"], start_new_session={own_group})
        print("up")
        signal.pause()
        """,
    )
    run = project.run("--stop-timeout", "1h", "--", PYTHON, "app.py")
    run.line("up")
    project.write("app.txt", "two")
    run.line("up")


def test_a_ctrl_c_that_npm_passes_on_is_one_ctrl_c(project: Project, terminal: Terminal) -> None:
    project.write("package.json", json.dumps({"scripts": {"dev": "exec $R run -- node app.js"}}))
    project.write("app.js", CLEANS_UP)
    terminal.type("npm run dev\n")
    terminal.expect("ready on")
    terminal.type(CTRL_C)
    terminal.expect("cleaned up")
    terminal.expect(PROMPT)
    eventually(lambda: project.reloader("status").returncode == 1, "reloader to end")
