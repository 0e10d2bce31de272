"""Runs the measures that are named, or all, and prints the rows of the table in README.md."""

import sys

from bench import answers, bench, commands, proxy, restarts, shim, trees

MEASURES = [
    answers.answers,
    answers.uvicorn,
    answers.slow,
    answers.mixed,
    restarts.restart,
    restarts.tornado,
    trees.tree,
    trees.poll,
    trees.rules,
    trees.extremes,
    trees.ignored,
    trees.million,
    proxy.proxy,
    shim.shim,
    commands.commands,
]


def main(names: list[str]) -> int:
    known = {measure.__name__: measure for measure in MEASURES}
    if unknown := set(names) - set(known):
        print(f"unknown: {', '.join(unknown)}; there are: {', '.join(known)}", file=sys.stderr)
        return 2
    for name in names or known:
        known[name]()
    return 1 if bench.misses else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
