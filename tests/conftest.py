from pathlib import Path
from typing import Any, Iterator

import pytest

pytest.register_assert_rewrite("harness")

from harness.project import Project
from harness.system import HAS_KQUEUE
from harness.terminal import Terminal

MODES: dict[str, list[str]] = {"epoll": [], "select": ["--loop", "select"], "poll": ["--poll", "--interval", "50ms"]}
if HAS_KQUEUE:
    MODES["kqueue"] = ["--loop", "kqueue"]


def _open(scratch: Path, mode: str) -> Iterator[Project]:
    project = Project(scratch, MODES[mode])
    yield project
    try:
        project.close()
    finally:
        for instance in project.instances[-4:]:
            print(instance.transcript())


@pytest.fixture
def project(tmp_path: Path) -> Iterator[Project]:
    """A project whose reloaders run on their defaults."""
    yield from _open(tmp_path, "epoll")


@pytest.fixture(params=list(MODES))
def each_mode(tmp_path: Path, request: pytest.FixtureRequest) -> Iterator[Project]:
    """A project for each back end of the loop, and one that polls."""
    yield from _open(tmp_path, request.param)


@pytest.fixture
def terminal(project: Project) -> Iterator[Terminal]:
    opened = Terminal(project)
    yield opened
    print(opened.screen[-3000:])
    opened.close()


@pytest.fixture(scope="session")
def chromium() -> Iterator[Any]:
    from harness.browser import start_chromium  # Selenium is slow to import, and few tests need it.

    driver = start_chromium()
    yield driver
    driver.quit()


@pytest.fixture
def browser(chromium: Any) -> Iterator[Any]:
    """Chromium, with one blank tab."""
    yield chromium
    for handle in chromium.window_handles[1:]:
        chromium.switch_to.window(handle)
        chromium.close()
    chromium.switch_to.window(chromium.window_handles[0])
    chromium.get("about:blank")
