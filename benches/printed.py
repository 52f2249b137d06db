#!/usr/bin/env python3
"""Times `retally verify` on synthetic printed tables of 2,500 to 40,000 cells.

Usage: benches/printed.py target/release/retally

Each table is timed beside a contract that only computes the same values. The difference is what
reading, matching and judging the table costs, and it should grow in step with the cells.
"""

import hashlib
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from quotes import fastest

COLUMNS = 20
SIZES = (2_500, 10_000, 40_000)
RUNS = 3
GROUPS = 'from = "d"\nby = ["model", "task"]\n'


def write_study(folder: Path, cells: int) -> None:
    """Writes the data, a right and a wrong table, and a contract for each and for the values alone."""
    rng = random.Random(1)
    scores = [[rng.uniform(1, 99) for _ in range(COLUMNS)] for _ in range(cells // COLUMNS)]
    rows = (f"model_{m},task_{t},{score}\n" for m, row in enumerate(scores) for t, score in enumerate(row))
    data = "model,task,score\n" + "".join(rows)
    (folder / "d.csv").write_text(data)
    source = f'[inputs.d]\npath = "d.csv"\nsha256 = "{hashlib.sha256(data.encode()).hexdigest()}"\n'
    (folder / "values.toml").write_text(f'format = 1\n{source}[claims.main]\n{GROUPS}value = "avg(score)"\n')
    for name, offset in [("right", 0), ("wrong", 1)]:
        lines = [["Model", *(f"Task {t}" for t in range(COLUMNS))], ["---"] * (COLUMNS + 1)]
        lines += [[f"Model {m}", *(f"{x + offset:.2f}" for x in row)] for m, row in enumerate(scores)]
        (folder / f"{name}.md").write_text("".join(f"| {' | '.join(line)} |\n" for line in lines))
        entry = f'[printed.main]\n{GROUPS}cell = "{{avg(score)}}"\n'
        (folder / f"{name}.toml").write_text(f'format = 1\nwriteups = ["{name}.md"]\n{source}{entry}')


def seconds(binary: Path, contract: Path, status: str, cells: int) -> float:
    """Returns the least wall time, having checked that every cell has this status."""
    command = [str(binary), "verify", contract.name, "--json"]
    wall, _, run = fastest(
        lambda: subprocess.run(command, cwd=contract.parent, check=False, stdout=subprocess.PIPE), RUNS
    )
    found = json.loads(run.stdout)["summary"][status]
    if found != cells:
        sys.exit(f"{contract.name}: {found} cells are {status}, not {cells}")
    return wall


def main() -> None:
    binary = Path(sys.argv[1]).resolve()
    print(f"{'cells':>7}{'values alone':>14}{'right table':>13}{'wrong table':>13}{'µs a cell':>11}")
    for cells in SIZES:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_study(folder, cells)
            values = seconds(binary, folder / "values.toml", "computed", cells)
            right = seconds(binary, folder / "right.toml", "confirmed", cells)
            wrong = seconds(binary, folder / "wrong.toml", "refuted", cells)
        extra = (right - values) / cells * 1e6
        print(f"{cells:>7,}{values:>12.2f} s{right:>11.2f} s{wrong:>11.2f} s{extra:>11.0f}")


if __name__ == "__main__":
    main()
