"""Live reload, in Chromium."""

from typing import Any

import pytest
from harness.browser import Tab
from harness.instance import Instance
from harness.project import Project
from harness.system import PYTHON, eventually

SITE = """
    import gzip, http.server, time
    WORD = open("word").read()
    time.sleep(0.2)
    PAGE = f'<!doctype html><html><head>%s<link rel="stylesheet" href="/app.css"></head><body><p>{WORD}</p>%s</body>'
    INLINE = '<script>document.querySelector("p").textContent += ""; document.title = "ran"</script>'
    POLICY = "Content-Security-Policy"
    PAGES = {
        "/": (PAGE % ("", ""), {}),
        "/no-tags": (f"<p>{WORD}", {}),
        "/gzip": (PAGE % ("", ""), {"Content-Encoding": "gzip"}),
        "/csp-none": (PAGE % ("", INLINE), {POLICY: "default-src 'none'"}),
        "/csp-nonce": (PAGE % ("", INLINE), {POLICY: "script-src 'nonce-abc' 'strict-dynamic'; connect-src 'none'"}),
        "/csp-inline": (PAGE % ("", INLINE), {POLICY: "default-src 'unsafe-inline'"}),
        "/csp-meta": (PAGE % (f'''<meta http-equiv="{POLICY}" content="default-src 'none'">''', INLINE), {}),
        "/fragment": ("<li>item</li>", {}),
    }

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            is_page = self.path in PAGES
            text, fields = PAGES[self.path] if is_page else (open("app.css").read(), {})
            self.send_response(200)
            for field in {"Content-Type": "text/html" if is_page else "text/css", **fields}.items():
                self.send_header(*field)
            self.end_headers()
            self.wfile.write(gzip.compress(text.encode()) if "Content-Encoding" in fields else text.encode())

        def log_message(self, *_):
            print(f"served {self.path} {WORD}\\n", end="")

    http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler).serve_forever()
"""


class Site(Tab):
    def __init__(self, project: Project, driver: Any) -> None:
        project.write("serve.py", SITE)
        project.write("word", "one")
        project.write("app.css", "p { color: rgb(1, 1, 1) }")
        project.write("reloader.toml", 'build = "! cat error 2>/dev/null"\n[[rule]]\nmatch = "*.css"\nthen = "browser"')
        super().__init__(driver)
        self.run: Instance = project.run("--proxy", str(self.port), "--", PYTHON, "serve.py")
        self.run.event("ready")


@pytest.fixture
def site(project: Project, browser: Any) -> Site:
    return Site(project, browser)


@pytest.mark.parametrize("path", ["/", "/no-tags", "/gzip", "/csp-none", "/csp-nonce", "/csp-inline", "/csp-meta"])
def test_a_save_reloads_the_page_once(project: Project, site: Site, path: str) -> None:
    site.open(path)
    assert (site.value("document.title") == "ran") == (path == "/csp-inline")
    for word in ("two", "three"):
        project.write("word", word)
        site.expect_text(word)
    site.run.line(f"served {path} three")
    loads = [line for line in site.run.lines.items if line.startswith(f"served {path} ")]
    assert loads == [f"served {path} {word}" for word in ("one", "two", "three")]


def test_a_stylesheet_is_swapped_with_no_reload(project: Project, site: Site) -> None:
    site.open()
    site.value("window.kept = true")
    for shade in (2, 3):
        colour = f"rgb({shade}, {shade}, {shade})"
        project.write("app.css", f"p {{ color: {colour} }}")
        eventually(
            lambda: str(site.value("getComputedStyle(document.querySelector('p')).color")) == colour, "the colour"
        )
    assert site.value("window.kept") and len(site.run.all("started")) == 1


def test_a_compile_error_shows_as_text_and_the_fix_clears_it(project: Project, site: Site) -> None:
    site.open()
    error = project.write("error", "</pre><script>window.injected = true</script>")
    site.expect_text("</pre><script>window.injected = true</script>")
    assert not site.value("window.injected")
    error.unlink()
    eventually(lambda: str(site.value("document.body.innerText")) == "one", "the page to recover")


def test_fragments_and_boosted_navigation_are_left_alone_and_reload_still_works(project: Project, site: Site) -> None:
    site.open()
    fetch = "fetch('{}', {{headers: {{'HX-Request': 'true', 'HX-Boosted': 'true'}}}}).then(reply => reply.text())"
    assert site.value(fetch.format("/fragment")) == "<li>item</li>"
    assert "reloader" not in site.value(fetch.format("/") + ".then(text => document.body.innerHTML = text)")
    project.write("word", "two")
    site.expect_text("two")


def test_a_dozen_tabs_all_reload(project: Project, site: Site) -> None:
    for _ in range(12):
        site.driver.switch_to.new_window("tab")
        site.open()
    project.write("word", "two")
    for handle in site.driver.window_handles[1:]:
        site.driver.switch_to.window(handle)
        site.expect_text("two")


@pytest.mark.parametrize("path", ["/", "/csp-none", "/csp-meta"])
def test_a_tab_reconnects_with_one_load_after_reloader_restarts(project: Project, site: Site, path: str) -> None:
    site.open(path)
    for word in ("two", "three"):
        site.run.stop()
        project.write("word", word)
        site.run = project.run("--proxy", str(site.port), "--build", "sleep 0.7", "--", PYTHON, "serve.py")
        site.expect_text(word)
        project.write("word", "last")
        site.expect_text("last")
        site.run.line(f"served {path} last")
        assert [line.split()[2] for line in site.run.lines.items if line.startswith(f"served {path} ")] == [
            word,
            "last",
        ]
