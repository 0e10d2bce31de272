"""The child and the shell share a real terminal."""
import time

import pytest
from harness.project import Project
from harness.system import CHILD, PYTHON, eventually, is_alive, state_of
from harness.terminal import CTRL_C, CTRL_Z, PROMPT, Terminal

READER = 'sh -c \'echo "reading $$"; while read line; do echo "child got $line"; done\''
SLEEPER = "sh -c 'echo \"sleeping $$\"; exec sleep 600'"


def start(terminal: Terminal, command: str) -> int:
    """Returns the child's pid once it has the terminal, if it is going to ask for it."""
    terminal.type(f"$R run -- {command}\n")
    pid = int(terminal.expect(r"ing (\d+)")[1])
    if command == READER:
        terminal.type("hello\n")
        terminal.expect("child got hello")
    return pid


def exit_code(terminal: Terminal) -> int:
    terminal.expect(PROMPT)
    terminal.type("echo code $?\n")
    return int(terminal.expect(r"code (\d+)")[1])


@pytest.mark.parametrize("options", ["", "--ready log:never", "--foreground"])
def test_pdb_prompts_and_a_save_restarts_it_at_once(project: Project, terminal: Terminal, options: str) -> None:
    project.write("app.py", "x = 6\nbreakpoint()\npass")
    terminal.type(f"$R run --stop-timeout 1h {options} -- {PYTHON} app.py\n")
    terminal.expect(r"\(Pdb\) ")
    terminal.type("p x * 7\n")
    terminal.expect(r"42\s+\(Pdb\) ")
    project.write("app.py", "import time; print('second'); time.sleep(600)")
    terminal.expect("second")
    assert terminal.echoes()


def test_gdb_works(terminal: Terminal) -> None:
    terminal.type(f"$R run -- gdb -q -nx -ex 'set style enabled off' {CHILD}\n")
    for command, answer in [("break main", "Breakpoint 1 at"), ("run", "Breakpoint 1, "), ("continue", "\t1\t")]:
        terminal.expect(r"\(gdb\) ")
        terminal.type(command + "\n")
        terminal.expect(answer)
    terminal.type(CTRL_C)
    terminal.expect(r"received signal SIGINT(.|\n)*\(gdb\) ")
    terminal.type("print 6 * 7\n")
    terminal.expect(r"\$1 = 42")


@pytest.mark.parametrize("command, prompt", [("gdb -q -nx", r"\(gdb\) "), (f"{PYTHON} -c 'breakpoint()'", r"\(Pdb\) ")])
def test_ctrl_c_at_a_prompt_only_drops_the_line(terminal: Terminal, command: str, prompt: str) -> None:
    terminal.type(f"$R run -- {command}\n")
    terminal.expect(prompt)
    terminal.type("nonsense")
    terminal.expect("nonsense")
    terminal.type(CTRL_C)
    terminal.expect(prompt)
    time.sleep(0.7)
    terminal.type("p 6 * 7\n")
    terminal.expect("42(.|\n)*" + prompt)


def test_a_passphrase_is_not_echoed_and_a_restart_brings_echo_back(project: Project, terminal: Terminal) -> None:
    project.write(
        "app.py", "from getpass import getpass as ask; print(end=f'length {len(ask(\"Phrase: \"))} '); ask('Again: ')"
    )
    terminal.type(f"$R run -- {PYTHON} app.py\n")
    terminal.expect("Phrase: ")
    terminal.type("sesame\n")
    # What is written to /dev/tty can overtake standard output, which passes through reloader.
    terminal.expect(r"length 6\s+Again: |Again: length 6")
    assert "sesame" not in terminal.screen and not terminal.echoes()
    project.write("app.py", "print('second')")
    terminal.expect("second")
    assert terminal.echoes()


def test_in_the_background_the_child_steals_no_keystrokes(terminal: Terminal) -> None:
    terminal.type(f"$R run -- {READER} &\n")
    terminal.expect("Stopped")
    terminal.type("echo $((6 * 7))\n")
    terminal.expect("42")
    terminal.type("fg\nmine\n")
    assert terminal.expect(r"child got (\w+)")[1] == "mine"


@pytest.mark.parametrize("command", [READER, SLEEPER])
def test_ctrl_c_ends_everything(terminal: Terminal, command: str) -> None:
    child = start(terminal, command)
    terminal.type(CTRL_C)
    assert exit_code(terminal) == 130
    assert not is_alive(child) and terminal.echoes() and "waiting for a change" not in terminal.screen


def test_a_second_ctrl_c_kills_at_once(terminal: Terminal) -> None:
    terminal.type('$R run --stop-timeout 1h -- sh -c \'trap "" TERM INT; echo "deaf $$"; sleep 600\'\n')
    child = int(terminal.expect(r"deaf (\d+)")[1])
    terminal.type(CTRL_C)
    terminal.expect("Ctrl-C again kills")
    terminal.type(CTRL_C)
    assert exit_code(terminal) == 130 and not is_alive(child)


@pytest.mark.parametrize("command", [READER, SLEEPER])
def test_ctrl_z_suspends_the_child_too_and_fg_resumes_it(project: Project, terminal: Terminal, command: str) -> None:
    child = start(terminal, command)
    terminal.type(CTRL_Z)
    terminal.expect("Stopped")
    eventually(lambda: state_of(child) == "T", "the child to stop")
    terminal.type("fg\n")
    eventually(lambda: state_of(child) == "S", "the child to go on")
    if command == READER:
        terminal.type("again\n")
        terminal.expect("child got again")
    project.write("app.txt")
    terminal.expect("app.txt changed")


@pytest.mark.parametrize("options", ["", "--foreground", "--ready log:never", "--foreground --ready log:never"])
def test_the_child_sees_a_terminal_and_its_resizing(project: Project, terminal: Terminal, options: str) -> None:
    project.write(
        "app.py",
        """
        import os, signal, time
        show = lambda *_: os.write(1, b"columns %d\\n" % os.get_terminal_size(1).columns)
        signal.signal(signal.SIGWINCH, show)
        show()
        while True: time.sleep(0.02)
        """,
    )
    terminal.type(f"$R run {options} -- {PYTHON} app.py\n")
    terminal.expect("columns 200")
    terminal.resize(30, 123)
    terminal.expect("columns 123")


@pytest.mark.parametrize("command", [READER, SLEEPER])
def test_a_closed_terminal_leaves_nothing(project: Project, terminal: Terminal, command: str) -> None:
    start(terminal, command)
    terminal.close()
    eventually(lambda: not project.survivors(), "all processes to end")


def test_enter_restarts_a_child_that_has_exited(terminal: Terminal) -> None:
    terminal.type("$R run -- sh -c 'echo \"round $RELOADER_GENERATION\"'\n")
    for number in (1, 2, 3):
        terminal.expect(f"round {number}")
        terminal.expect("waiting for a change")
        eventually(lambda: terminal.front() != terminal.shell.pid, "reloader to be in front")
        terminal.type("\n")


def test_colour_and_clear_on_a_terminal_and_no_colour_on_request(project: Project, terminal: Terminal) -> None:
    terminal.type(f"$R run --clear -- {CHILD}\n")
    terminal.expect(r"\x1b\[1;32mreloader:\x1b\[m started")
    project.write("app.txt")
    terminal.expect(r"\x1b\[2J.*app.txt changed")
    terminal.type(CTRL_C)
    terminal.expect(PROMPT)
    terminal.type(f"NO_COLOR=1 $R run -- {CHILD}\n")
    terminal.expect("reloader: started")
