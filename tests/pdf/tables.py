"""Typesets tables whose cells are known, and counts the cells that retally puts under the right headings.

    python tests/pdf/tables.py RETALLY [FIRST_SEED [COUNT [FOLDER]]]

Each seed makes one PDF. It fails if fewer than 95% of figures have all their headings, if any has a
heading that is not its own, or if any is wrongly bold. With FOLDER, the files are kept there.
"""

import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import typeset
from samples import Table, make_table

PROGRAMS = [
    "pdflatex",
    "typst",
    "pdflatex",
    "typst",
    "xelatex",
    "typst",
    "pdflatex",
    "chromium",
    "libreoffice",
]
TABLES_IN_A_PDF = 12


def make_pdf(seed: int, folder: Path) -> tuple[Path, list[Table]]:
    rng, program = random.Random(seed), PROGRAMS[seed % len(PROGRAMS)]
    is_html = program in ("chromium", "libreoffice")
    two_columns, used = not is_html and rng.random() < 0.5, set[str]()
    may_be_long = not two_columns or program == "typst"
    room = 6 if two_columns else 7 if is_html else 9
    tables = [make_table(rng, number, used, room, may_be_long) for number in range(TABLES_IN_A_PDF)]
    if is_html:
        extension, text = "html", typeset.html_source(tables, rng, program)
    elif program == "typst":
        extension, text = "typ", typeset.typst_source(tables, rng, two_columns)
    else:
        extension, text = "tex", typeset.latex(tables, rng, two_columns, program)
    source, pdf = folder / f"{seed}-{program}.{extension}", folder / f"{seed}-{program}.pdf"
    if not (pdf.exists() and source.read_text() == text):
        source.write_text(text)
        typeset.compile_pdf(program, source, pdf)
    return pdf, tables


def plain(text: str) -> str:
    return "".join(text.split()).replace("∗", "*").replace("^", "").replace("-", "")


def as_read(table: dict) -> dict[str, tuple[set[str], bool, str]]:
    """Each result's headings, boldness and caption."""
    found, above = {}, {}
    for cell in table["cells"]:
        # A result with no headings of its own goes on with the cell above, as a standard error does.
        headings = cell.get("headings") or above.get((cell["row"] - 1, cell["column"]), [])
        above[cell["row"], cell["column"]] = headings
        found[plain(cell["text"])] = ({plain(it) for it in headings}, cell["bold"], table["caption"] or "")
    return found


def score(retally: str, pdf: Path, tables: list[Table]) -> Counter:
    run = subprocess.run([retally, "tables", "--json", pdf], capture_output=True, text=True, check=True)
    read = json.loads(run.stdout)["tables"]
    found = {text: reading for table in read for text, reading in as_read(table).items()}
    total = Counter()
    for table in tables:
        counts, example = Counter(), ""
        for text, (headings, is_bold) in table.truth.items():
            expected = {plain(heading) for heading in headings}
            got, got_bold, caption = found.get(plain(text), (set(), is_bold, ""))
            if got - expected or got_bold != is_bold or (caption and table.caption not in caption):
                outcome = "wrong"
            else:
                outcome = "right" if got == expected and caption else "unplaced"
            counts[outcome] += 1
            if outcome == "wrong" or (outcome == "unplaced" and not example):
                example = f"{text} is under {sorted(got)} in {caption!r}, bold {got_bold}; expected {sorted(expected)}"
        if example:
            doubts = [
                it["unrecovered"]
                for it in read
                if it["unrecovered"] and table.caption in (it["caption"] or "")
            ]
            print(f"{pdf.name}, {table.caption}: {dict(counts)}: {doubts or example}")
        total += counts
    return total


def main(retally: str, first: str = "0", count: str = "18", keep: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
        seeds = range(int(first), int(first) + int(count))
        made = pool.map(lambda seed: make_pdf(seed, Path(keep or scratch).resolve()), seeds)
        by_program: dict[str, Counter] = {}
        for pdf, tables in made:
            by_program.setdefault(pdf.stem.split("-")[1], Counter()).update(score(retally, pdf, tables))
    total = sum(by_program.values(), Counter())
    for name, counts in [*sorted(by_program.items()), ("all", total)]:
        share = counts["right"] / counts.total()
        print(
            f"{name:12} {counts.total():6} figures, {share:6.1%} under the right headings, {counts['wrong']} wrong"
        )
    if total["wrong"] or total["right"] < 0.95 * total.total():
        sys.exit("too few figures are under the right headings, or some are under wrong ones")


if __name__ == "__main__":
    main(*sys.argv[1:])
