"""Seeded, synthetic tables of many shapes, each of whose figures is known with its headings."""

import random
from dataclasses import dataclass, field

FAMILIES = ["Heron", "Kestrel", "Plover", "Osprey XL", "Avocet", "Wren-base", "Stilt 2", "Little tern"]
SIZES = ["small", "medium", "large", "huge"]
TERMS = ["Treated", "Age", "Urban", "Income (log)", "Years of school", "Female", "Constant", "Tenure"]
METRICS = ["Accuracy", "Loss", "F1", "Recall", "Time (s)", "AUC", "n", "Code repair", "Mean rank", "Trivia"]
CORPORA = ["News", "Patents", "Web", "Clinical notes", "Law", "Held-out questions"]
PANELS = ["Panel A: whole sample", "Panel B: women", "Older cohorts"]
FILLER = (
    "Every model was trained with the same budget, and nothing was tuned on the test data. "
    "We ran 12 seeds in 3 batches, and give the mean over all of them. "
)


@dataclass
class Cell:
    text: str = ""
    rows: int = 1
    columns: int = 1
    is_spanner: bool = False  # A heading over other headings.
    bold: bool = False
    wraps: bool = False  # Set on two lines, broken at its first space.


@dataclass
class Table:
    caption: str
    labels: int  # How many columns label the rows.
    width: int
    header: list[list[Cell | None]]  # None lies under another cell's span.
    body: list[list[Cell | None]]
    group_starts: set[int]
    rules: str  # "booktabs", "none", "grid" or "lines"
    align: str  # Of the results: "l", "c" or "r".
    caption_above: bool
    is_long: bool
    # Each figure's text, with its headings and whether it is bold.
    truth: dict[str, tuple[frozenset[str], bool]] = field(default_factory=dict)


class Figures:
    """Makes results in one style, no two of them alike in a document."""

    def __init__(self, rng: random.Random, used: set[str], style: str) -> None:
        self.rng, self.used, self.style = rng, used, style

    def next(self, style: str | None = None) -> str:
        rng = self.rng
        while True:
            text = {
                "plain": f"{rng.uniform(1, 99):.2f}",
                "signed": f"{rng.uniform(-9, 9):.3f}",
                "spread": f"{rng.uniform(10, 99):.1f} ± {rng.uniform(0, 3):.1f}",
                "percent": f"{rng.uniform(0, 99):.2f}%",
                "count": f"{int(10 ** rng.uniform(1, 6)):,}",
                "bracket": f"{rng.randrange(5, 900)} ({rng.uniform(1, 99):.1f})",
                "estimate": f"{rng.uniform(-2, 2):.3f}" + "*" * rng.randrange(4),
                "error": f"({rng.uniform(0, 2):.3f})",
            }[style or self.style].replace("-", "−")
            if text not in self.used:
                self.used.add(text)
                return text


def make_header(rng: random.Random, stub: list[str], most: int) -> tuple[list, list[set[str]]]:
    """The header's rows, and the headings of each column of results."""
    wraps = rng.random() < 0.3

    def leaf(text: str, rows: int = 1) -> Cell:
        return Cell(text, rows=rows, wraps=wraps and " " in text and rows == 1)

    if most < 4 or rng.random() < 0.5:
        names = rng.sample(METRICS, rng.randint(2, most))
        if rng.random() < 0.12:
            names = [str(2015 + index) for index in range(len(names))]
        return [[Cell(name) for name in stub] + [leaf(name) for name in names]], [{name} for name in names]
    each = rng.randint(2, most // 2)
    corpora, metrics = rng.sample(CORPORA, rng.randint(2, most // each)), rng.sample(METRICS, each)
    under = dict.fromkeys(corpora, metrics)
    if rng.random() < 0.3:
        under = {
            corpus: rng.sample(rng.choice([metrics, METRICS]), rng.randint(1, each)) for corpus in corpora
        }
    is_centred = rng.random() < 0.5
    upper: list = [Cell(name, rows=2) if is_centred else Cell() for name in stub]
    lower: list = [None if is_centred else Cell(name) for name in stub]
    for corpus, names in under.items():
        upper += [Cell(corpus, columns=len(names), is_spanner=True)] + [None] * (len(names) - 1)
        lower += [leaf(name) for name in names]
    headings = [{corpus, name} for corpus, names in under.items() for name in names]
    if len(headings) < most and rng.random() < 0.4:
        upper.append(Cell("Overall", rows=2) if is_centred else Cell())
        lower.append(None if is_centred else Cell("Overall"))
        headings.append({"Overall"})
    return [upper, lower], headings


def make_table(rng: random.Random, number: int, used: set[str], room: int, may_be_long: bool) -> Table:
    """`room` is about how many narrow columns fit across the text."""
    shape = rng.choice(["flat", "flat", "groups", "groups", "panels", "regression"])
    is_long = may_be_long and rng.random() < 0.12
    style = rng.choice(["plain", "plain", "signed", "spread", "percent", "count", "bracket"])
    figures = Figures(rng, used, "estimate" if shape == "regression" else style)
    stub = ["Family", "Size"] if shape == "groups" else [rng.choice(["Model", "Method", ""])]
    most = max(2, room - len(stub) - 2 * is_long - (2 if style in ("spread", "bracket") else 0))
    header, above = make_header(rng, stub, most)
    table = Table(
        caption=f"Results of trial {chr(ord('A') + number)}",
        labels=len(stub),
        width=len(stub) + len(above),
        header=header,
        body=[],
        group_starts=set(),
        rules=rng.choice(["booktabs", "booktabs", "none", "grid", "lines"]),
        align=rng.choice("ccrrl"),
        caption_above=is_long or rng.random() < 0.6,
        is_long=is_long,
    )
    sparse, has_bold = rng.choice([0, 0, 0.08, 0.25]), rng.random() < 0.5

    def add_row(labels: list, beside: set[str]) -> None:
        row, second = list(labels), [Cell() for _ in stub]
        kept = rng.randrange(len(above))
        for index, headings in enumerate(above):
            is_absent = index != kept and rng.random() < sparse
            cell = Cell(rng.choice(["", "–"])) if is_absent else Cell(figures.next())
            cell.bold = has_bold and not is_absent and rng.random() < 0.2
            error = Cell(figures.next("error") if shape == "regression" and not is_absent else "")
            for made in [] if is_absent else [cell, error]:
                if made.text:
                    table.truth[made.text] = (frozenset(headings | beside), made.bold)
            row.append(cell)
            second.append(error)
        table.body += [row, second] if shape == "regression" else [row]

    def names(pool: list[str], least: int, most: int, when_long: int) -> list[str]:
        if is_long:
            return [f"{rng.choice(pool)} {a}{b}" for a in "ABCDEFGHJ" for b in "klmnpqrs"][:when_long]
        return rng.sample(pool, rng.randint(least, most))

    if shape == "groups":
        is_centred = not is_long and rng.random() < 0.7
        for family in names(FAMILIES, 2, 4, 24):
            sizes = SIZES[: rng.randint(1 if rng.random() < 0.3 else 2, 4)]
            table.group_starts.add(len(table.body))
            for index, size in enumerate(sizes):
                label = Cell(family, rows=len(sizes) if is_centred else 1)
                add_row([label if index == 0 else None if is_centred else Cell(), Cell(size)], {family, size})
    elif shape == "panels":
        for panel in PANELS[: rng.randint(2, 3)]:
            table.group_starts.add(len(table.body))
            table.body.append([Cell(panel, columns=table.width)] + [None] * (table.width - 1))
            for name in names(FAMILIES, 1, 4, 30):
                add_row([Cell(name)], {panel, name})
    else:
        wraps = shape == "flat" and rng.random() < 0.25
        for name in names(
            TERMS if shape == "regression" else FAMILIES, 2, 7, 36 if shape == "regression" else 64
        ):
            add_row([Cell(name, wraps=wraps and " " in name)], {name})
    return table
