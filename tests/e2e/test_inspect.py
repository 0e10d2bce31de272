"""ls and explain, and files as people really save them."""

import random
from typing import Callable

import pytest
from harness.project import Project
from harness.system import CHILD, RELOADER

FORMS: dict[str, Callable[[str], bytes]] = {
    "clean": str.encode,
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "no last newline": lambda text: text.rstrip("\n").encode(),
    "blank lines and spaces": lambda text: ("\n" + text.replace("\n", "  \n\n")).encode(),
    "Notepad": lambda text: text.rstrip("\n").replace("\n", "\r\n").encode("utf-8-sig"),
}


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_act_like_clean_files(project: Project, form: str) -> None:
    save = FORMS[form]
    project.write("reloader.toml", save('watch = "mes données" # é\nenv-file = "my vars"\non-success = "quit"\n'))
    project.write(".gitignore", save("*.première\n# comment\nla fin\n"))
    project.write("my vars", save("export A = é b # note\n# comment\nB=\"x\\ny # z\"\nC='$A\\n'\nD=a#b=c\n"))
    for name in ("a.première", "la fin", "gardé"):
        project.write(f"mes données/{name}")
    assert project.ls() == ["mes données/gardé", "my vars"]
    shown = project.reloader("run", "--", "sh", "-c", 'printf "%s|" "$A" "$B" "$C" "$D"')
    assert shown.stdout == "é b|x\ny # z|$A\\n|a#b=c|"


@pytest.mark.parametrize("name, option", [("reloader.toml", "--config"), ("vars", "--env-file")])
def test_utf16_gets_a_message_that_names_the_cause(project: Project, name: str, option: str) -> None:
    project.write(name, "poll=true\n".encode("utf-16"))
    done = project.reloader("run", option, name, "--", "true")
    assert done.returncode == 2 and "save it as UTF-8" in done.stderr


@pytest.mark.parametrize("seed", range(40))
def test_ignore_rules_agree_with_git_on_random_trees(project: Project, seed: int) -> None:
    dice = random.Random(seed)
    names = ["a", "b", "ab", "a.c", "b.c", "x y", "[a]", "!a", "#b", "é", "a*", "A"]
    parts = [*names, "*", "*", "**", "**", "?", "*.c", "a*", "*b", "[ab]", "[!a]", "[a-c].c", "\\[a]", "\\!a", "\\#b"]
    parts += ["a\\*", "[[:upper:]]", "[a", "[]a]", "??", "x\\ y", "*a*"]

    def pattern() -> str:
        body = "/".join(dice.choices(parts, k=dice.choice([1, 1, 1, 2, 2, 3])))
        return dice.choice(["", "", "!"]) + dice.choice(["", "", "/"]) + body + dice.choice(["", "", "/", " "])

    def rules(count: int) -> bytes:
        return "".join(pattern() + "\n" for _ in range(count)).encode()

    files: list[str] = []

    def grow(folder: str, depth: int) -> None:
        if dice.random() < 0.5:
            project.write(folder + ".gitignore", rules(4))
            files.append(folder + ".gitignore")
        for name in dice.sample(names, 6):
            if depth < 3 and dice.random() < 0.45:
                grow(f"{folder}{name}/", depth + 1)
            else:
                project.write(folder + name)
                files.append(folder + name)

    project.git_init()
    project.write(".git/info/exclude", rules(1))
    project.write("../home/global", rules(1))
    project.sh("git config --global core.excludesFile '~/global'")
    grow("", 0)
    project.write("../files", "\0".join(files).encode())
    ignored = project.sh("git check-ignore -z --stdin < ../files || [ $? = 1 ]").split("\0")
    assert sorted(project.ls()) == sorted(set(files) - set(ignored))


def test_which_rule_wins(project: Project) -> None:
    project.git_init()
    project.write(".gitignore", "gen/\n*.tmp\n!kept.log\n*.local.yaml\n")
    for name in "a.py b.html c.tmp kept.log other.log gen/x.py gen/x.tmp conf/a.local.yaml build/x.py [id]/p".split():
        project.write(name)
    project.sh(f"cp {CHILD} gen/server; mkdir cmake; touch cmake/CMakeCache.txt cmake/y.py main.cpp")
    base = [".gitignore", "[id]/p", "a.py", "b.html", "build/x.py", "kept.log"]
    assert project.ls() == [*base, "main.cpp"]
    assert project.ls("-i", "gen", "--", "gen/server") == sorted([*base, "gen/server"])
    assert project.ls("-i", "./gen/server", "--", "gen/server") == base
    assert project.ls("-e", "*.py", "-e", ".html,tmp") == ["a.py", "b.html", "build/x.py"]
    assert project.ls("-e", "log,tmp", "-i", "!*.log", "-i", "!/c.tmp") == ["c.tmp", "kept.log", "other.log"]
    assert project.ls("-e", "py", "-i", "[ab].py", "--no-gitignore") == ["build/x.py", "gen/x.py"]
    assert project.ls("-w", "gen", "-w", "c.tmp") == ["c.tmp", "gen/server", "gen/x.py"]
    assert project.ls("-w", "cmake", "-w", "[id]", "-e", "py") == ["cmake/y.py"]
    assert project.ls("-w", "conf/*.yaml", "-w", "**/*.py") == ["a.py", "build/x.py", "conf/a.local.yaml"]
    assert project.sh(f"cd build; {RELOADER} ls") == "x.py\n"


def test_a_gitignore_that_is_a_symlink_is_passed_over_as_by_git(project: Project) -> None:
    project.git_init()
    project.sh("echo app.py > ../rules; ln -s ../rules .gitignore; mkdir sub; touch app.py sub/app.py")
    assert project.ls() == project.sh("git ls-files --others --exclude-standard").splitlines()
    assert project.ls("-w", "sub") == ["sub/app.py"]


def test_a_repository_that_ignores_the_whole_project_has_no_say_in_it(project: Project) -> None:
    project.sh("git init -q ..; echo '*' > ../.gitignore; touch app.py")
    assert project.ls() == ["app.py"]


@pytest.mark.parametrize(
    "arguments, answer",
    [
        ("a.py", "is watched: it lies in a watched folder"),
        ("gen/deep/x", 'is not watched: "gen/" (.gitignore:2) ignores gen'),
        ("docs/x", 'is not watched: "docs" (reloader.toml:1:11) ignores docs'),
        ("x.log", 'is not watched: "*.log" (built-in list of logs'),
        ("-i !x.log x.log", 'is watched: "!x.log" (--ignore) takes back x.log'),
        ("-e html a.py", "is not watched: --ext"),
        ("env/lib/x.py", "is not watched: pyvenv.cfg marks env/ as generated"),
        ("../elsewhere", "is not watched: it lies outside"),
        ("gen/x.yaml -- true --conf=gen/x.yaml", "is watched: an argument names it"),
        (".env", "is watched: it is the project's .env"),
    ],
)
def test_explain_names_the_rule_file_and_line(project: Project, arguments: str, answer: str) -> None:
    project.write(".gitignore", ".env\ngen/\n")
    project.write("reloader.toml", 'ignore = ["docs"]')
    for name in ("a.py", "gen/x.yaml", "env/pyvenv.cfg"):
        project.write(name)
    assert answer in project.reloader("explain", *arguments.split()).stdout


def test_a_submodule_is_watched_even_in_a_folder_called_worktrees(project: Project) -> None:
    project.git_init()
    project.sh("mkdir -p .git/modules/worktrees; git init -q --separate-git-dir .git/modules/worktrees/a worktrees/a")
    project.write("worktrees/a/app.py")
    assert "worktrees/a/app.py" in project.ls()
