"""An include in the wrong direction does not compile.

Usage: include_order.py COMPILER FILE. The file has a line for each library, in order: its folder
and its include paths, with semicolons between them.
"""

import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[3]


def finds(compiler, paths, folder):
    """Whether the compiler finds a header of `folder`. It must fail for no other reason."""
    header = f"rankbench/{min(Path(folder).resolve().glob('*.h')).relative_to(SOURCE)}"
    done = subprocess.run(
        [compiler, "-std=c++20", "-xc++", "-E", *(f"-I{path}" for path in paths if path), "-"],
        input=f'#include "{header}"\n',
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 or f"error: {header}" in done.stderr, done.stderr
    return done.returncode == 0


def main(compiler, file):
    libraries = [line.split(";") for line in Path(file).read_text().splitlines()]
    assert len(libraries) > 1
    for position, (folder, *paths) in enumerate(libraries):
        assert finds(compiler, paths, folder), f"{folder} cannot include its own header"
        for later, *_ in libraries[position + 1 :]:
            assert not finds(compiler, paths, later), f"{folder} can include {later}"


if __name__ == "__main__":
    main(*sys.argv[1:])
