"""Never twice, never old, never stranded: real frameworks in Chromium."""

import os
import threading
import time
from typing import Any

import pytest
from harness.browser import Tab
from harness.instance import Instance
from harness.project import Project
from harness.system import PYTHON, free_port, tool

DJANGO_URLS = """
    import os, time
    from django.contrib.staticfiles.urls import staticfiles_urlpatterns
    from django.http import HttpResponse, HttpResponseRedirect
    from django.urls import path
    from django.views.decorators.csrf import csrf_exempt

    while os.path.exists("../hold"):
        time.sleep(0.01)

    @csrf_exempt
    def view(request, name=""):
        if request.method == "POST":
            open("../orders", "a").write("x")
            time.sleep(2 if name == "slow" else 0)
            if name != "stay":
                return HttpResponseRedirect("/thanks")
        return HttpResponse(open("page.html").read() + f"at /{name}, version VERSION")

    urlpatterns = [*staticfiles_urlpatterns(), path("", view), path("<name>", view)]
"""
PAGE = """
    <!doctype html><html><head><link rel="stylesheet" href="/static/app.css"><script src="/static/app.js"></script></head>
    <body><input id="typed"><img src="/static/logo.svg"><p>text</p><b>bold</b><div style="height: 5000px"></div>
    <a id="link" href="/other">link</a>
    <form id="stay" method="post" action="/stay"></form>
    <form id="order" method="post" action="/order"></form>
    <form id="slow" method="post" action="/slow"></form>
"""
CRASHING = r"""
    require("http").createServer((request, response) => {
        if (request.url === "/favicon.ico") return response.end();
        HANDLER;
        response.setHeader("content-type", "text/html");
        response.end("<!doctype html><div style='height: 5000px'>fine</div>");
    }).listen(0, "127.0.0.1");
"""
COLOUR = "getComputedStyle(document.querySelector('{}')).color"


def write_assets(project: Project, number: int) -> None:
    project.write("static/app.css", f"@import 'part.css'; p {{ color: rgb({number}, 0, 0) }}")
    project.write("static/part.css", "@import 'deep.css';")
    project.write("static/deep.css", f"b {{ color: rgb(0, {number}, 0) }}")
    project.write("static/logo.svg", f'<svg xmlns="http://www.w3.org/2000/svg" width="{number}" height="1"/>')


def expect_assets(tab: Tab, number: int) -> None:
    tab.expect(COLOUR.format("p"), f"rgb({number}, 0, 0)")
    tab.expect(COLOUR.format("b"), f"rgb(0, {number}, 0)")
    tab.expect("document.querySelector('img').naturalWidth", number)


def edit_django(project: Project, version: int) -> None:
    project.write("site1/urls.py", DJANGO_URLS.replace("VERSION", str(version)))


def serve(project: Project, tab: Tab, server: str) -> Instance:
    project.write("page.html", PAGE)
    project.write("index.html", PAGE)
    write_assets(project, 1)
    project.write("static/app.js", "window.script = 1")
    project.sh("touch -d 2020-01-01 static/*")  # A browser trusts its copy for a tenth of the file's age.
    if server == "django":
        project.sh(
            f"{PYTHON} -m django startproject site1 .; echo 'STATICFILES_DIRS = [\"static\"]' >> site1/settings.py"
        )
        edit_django(project, 1)
        command = ["manage.py", "runserver", "--noreload", str(free_port())]
    else:
        command = ["-m", "http.server", "-b", "127.0.0.1", "0"]
    run = project.run("--proxy", str(tab.port), "--", PYTHON, *command)
    run.event("ready")
    tab.open()
    return run


@pytest.fixture
def tab(browser: Any) -> Tab:
    return Tab(browser)


def test_a_page_that_came_from_a_post_gets_a_notice_and_is_not_posted_again(project: Project, tab: Tab) -> None:
    serve(project, tab, "django")
    tab.value("document.getElementById('stay').submit()")
    tab.expect_text("at /stay")
    for version in (2, 3):
        edit_django(project, version)
        tab.expect_text("The code has changed")
        tab.value("document.getElementById('reloader-notice').click()")
    assert (project.outside / "orders").read_text() == "x"


@pytest.mark.parametrize(
    "action, lands", [("order').submit()", "thanks"), ("slow').submit()", "thanks"), ("link').click()", "other")]
)
def test_a_navigation_that_the_proxy_holds_is_not_cancelled(
    project: Project, tab: Tab, action: str, lands: str
) -> None:
    run = serve(project, tab, "django")
    hold = project.write("../hold")
    edit_django(project, 2)
    run.event("started", generation=2)
    # Longer than the script waits for a navigation that the proxy knows nothing of. The driver may wait for it too.
    threading.Timer(3, hold.unlink).start()
    tab.value(f"void setTimeout(() => document.getElementById('{action}, 50)")
    tab.expect_text(f"at /{lands}, version 2")
    assert lands == "other" or (project.outside / "orders").read_text() == "x"


@pytest.mark.parametrize("server", ["django", "http.server"])
def test_a_reload_brings_new_styles_scripts_and_images_even_within_one_second(
    project: Project, tab: Tab, server: str
) -> None:
    serve(project, tab, server)
    for number in (2, 3):
        write_assets(project, number)
        project.write("static/app.js", f"window.script = {number}")
        project.sh("touch -d 2021-01-01 static/*")
        tab.expect("window.script", number)
        expect_assets(tab, number)


@pytest.mark.parametrize("server", ["django", "http.server"])
def test_an_edit_of_styles_or_images_keeps_typed_text_and_scroll(project: Project, tab: Tab, server: str) -> None:
    serve(project, tab, server)
    tab.value("(document.getElementById('typed').value = 'kept', window.kept = true, scrollTo(0, 700))")
    for number in (2, 3):
        write_assets(project, number)
        expect_assets(tab, number)
    project.write("static/deep.css", "b { color: rgb(0, 9, 0) }")
    tab.expect(COLOUR.format("b"), "rgb(0, 9, 0)")
    assert tab.value("[document.getElementById('typed').value, window.kept, scrollY]") == ["kept", True, 700]


def test_a_stylesheet_that_the_server_puts_into_the_page_reloads_it(project: Project, tab: Tab) -> None:
    project.write("inline.css", "p { color: rgb(1, 0, 0) }")
    page = "response.setHeader('content-type', 'text/html'); return response.end(`<!doctype html><style>${css}</style><p>`)"
    project.write("app.js", "const css = require('fs').readFileSync('inline.css');" + CRASHING.replace("HANDLER", page))
    project.run("--proxy", str(tab.port), "--", "node", "app.js").event("ready")
    tab.open()
    project.write("inline.css", "p { color: rgb(2, 0, 0) }")
    tab.expect(COLOUR.format("p"), "rgb(2, 0, 0)")


def test_a_crash_in_a_handler_shows_its_output_well_and_scroll_survives(project: Project, tab: Tab) -> None:
    project.write("app.js", CRASHING.replace("HANDLER", ""))
    project.run("--proxy", str(tab.port), "--", "node", "app.js").event("ready")
    tab.open()
    tab.value("scrollTo(0, 900)")
    noise = r"'early line\n'.repeat(200) + '10%\r100%\n\x1b]8;;file:///x\x1b\\a link\x1b]8;;\x07 \x1b[31m' + 'long'.repeat(99)"
    project.write("app.js", CRASHING.replace("HANDLER", f"console.error({noise}); throw Error('the cause')"))
    tab.expect_text("Error: the cause")
    assert "line\n100%\na link longlong" in tab.value("document.querySelector('pre').textContent")
    assert tab.value("document.querySelector('meta[name=viewport]') !== null")
    assert tab.value("[...document.querySelectorAll('*')].every((each) => each.scrollWidth <= innerWidth)")
    assert 0 < tab.value("document.querySelector('pre').getBoundingClientRect().bottom") <= tab.value("innerHeight")
    if folder := os.environ.get("SCREENSHOTS"):
        tab.driver.save_screenshot(f"{folder}/error.png")
    project.write("app.js", CRASHING.replace("HANDLER", ""))
    tab.expect_text("fine")
    tab.expect("scrollY", 900)


def test_a_page_recovers_from_a_dropped_connection_with_no_restart(project: Project, tab: Tab) -> None:
    project.write(
        "app.js", CRASHING.replace("HANDLER", "if (require('fs').existsSync('../drop')) return request.socket.end()")
    )
    drop = project.write("../drop")
    project.run("--proxy", str(tab.port), "--", "node", "app.js").event("ready")
    tab.open()
    tab.expect_text("closed the connection with no answer")
    drop.unlink()
    tab.expect_text("fine")


def test_under_vite_no_edit_strands_the_tab(project: Project, tab: Tab) -> None:
    project.write("index.html", '<!doctype html><body><script type="module" src="/main.js"></script>')
    project.write("main.js", "document.body.append('edit 0.')")
    vite = [tool("node_modules/.bin/vite"), "--host", "127.0.0.1", "--port", str(free_port())]
    run = project.run("--proxy", str(tab.port), "--", *vite)
    run.notice("vite has a reloader of its own; add -w package.json")
    tab.open()
    for number in range(1, 13):
        project.write("main.js", f"document.body.append('edit {number}.')")
        run.event("ready", generation=number + 1)
        tab.expect_text(f"edit {number}.")
    run.stop()
    run = project.run("--proxy", str(tab.port), "-w", "package.json", "--", *vite)
    run.event("ready")
    tab.open()
    tab.expect_text("edit 12.")
    project.write("main.js", "document.body.append('by Vite alone')")
    tab.expect_text("by Vite alone")
    assert len(run.all("started")) == 1 and not run.notices("a reloader of its own")
