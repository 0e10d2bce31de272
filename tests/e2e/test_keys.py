"""Typed keys, and full-screen programs whose output passes through reloader."""

import pytest
from harness.project import Project
from harness.system import CHILD, PYTHON, tool
from harness.terminal import PROMPT, Terminal

CURSES = """
    import curses
    def main(screen):
        screen.addstr("press a key")
        return screen.getkey()
    print("got", curses.wrapper(main))
"""


def test_each_key_acts_and_a_bare_enter_does_not(project: Project, terminal: Terminal) -> None:
    project.write("app.txt", "one")
    terminal.type(f"$R run -- {CHILD}\n")
    terminal.expect(r"\t1\t")
    terminal.type("\nh\n")
    terminal.expect("r restarts")
    terminal.type("rs\n")
    terminal.expect(r"\t2\t")
    terminal.type("p\n")
    terminal.expect("paused")
    project.write("app.txt", "two")
    terminal.type("p\n")
    terminal.expect(r"\t3\tapp.txt,?\ttwo")
    terminal.type("c\n")
    terminal.expect(r"\x1b\[H")
    terminal.type("q\n")
    terminal.expect(PROMPT)


def test_vite_gets_its_own_keys(project: Project, terminal: Terminal) -> None:
    project.write("index.html", "<p>one")
    terminal.type(f"$R run -- {tool('node_modules/.bin/vite')} --host 127.0.0.1 --port 0\n")
    terminal.expect("to show help")
    terminal.type("h\n")
    terminal.expect("Shortcuts")
    assert "q quits" not in terminal.screen


@pytest.mark.parametrize("options", ["", "--ready log:press"])
def test_curses_gets_single_keys(project: Project, terminal: Terminal, options: str) -> None:
    project.write("app.py", CURSES)
    terminal.type(f"$R run {options} -- {PYTHON} app.py\n")
    terminal.expect("press a key")
    terminal.type("q")
    terminal.expect("got q")


def test_less_pages(project: Project, terminal: Terminal) -> None:
    project.sh("seq 1000 > numbers")
    terminal.type("$R run --on-success quit -- less numbers\n")
    terminal.expect(r"\n23\s")
    terminal.type("G")
    terminal.expect("1000")
    terminal.type("q")
    terminal.expect(PROMPT)
    assert terminal.echoes()


def test_the_two_streams_keep_their_order_and_a_failure_rings(terminal: Terminal) -> None:
    terminal.type("$R run --bell -- sh -c 'for n in $(seq 200); do echo out$n; echo err$n >&2; done; exit 1'\n")
    terminal.expect("".join(rf"out{n}\s+(.*started.*\s+)?err{n}\s+(.*started.*\s+)?" for n in range(1, 201)))
    terminal.expect("\a")
