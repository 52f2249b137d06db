"""Writes sample tables as LaTeX, Typst and HTML, and makes PDFs of sources with the real programs."""

import html
import os
import random
import re
import subprocess
import tempfile
from pathlib import Path

import typst
from samples import FILLER, Cell, Table

CHROMIUM = [
    "chromium",
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-pdf-header-footer",
]


def compile_pdf(program: str, source: Path, output: Path) -> Path:
    with tempfile.TemporaryDirectory() as folder:
        made = Path(folder, source.stem + ".pdf")
        if program == "typst":
            typst.compile(str(source), output=str(made), ignore_system_fonts=True)
        else:
            command = {
                "pdflatex": ["pdflatex", "-halt-on-error", source],
                "xelatex": ["xelatex", "-halt-on-error", source],
                "chromium": [
                    *CHROMIUM,
                    f"--user-data-dir={folder}/user",
                    f"--print-to-pdf={made}",
                    source.as_uri(),
                ],
                "libreoffice": [
                    *["soffice", "--headless", f"-env:UserInstallation=file://{folder}/user"],
                    *["--infilter=HTML (StarWriter)", "--convert-to", "pdf", source],
                ],
            }[program]
            environment = {**os.environ, "TEXINPUTS": f"{source.parent}:"}
            # A long table's columns line up on TeX's second run.
            for _ in range(2 if "\\begin{longtable}" in source.read_text() else 1):
                run = subprocess.run(
                    command,
                    check=False,
                    cwd=folder,
                    env=environment,
                    input=b"",
                    capture_output=True,
                    timeout=300,
                )
                assert run.returncode == 0, f"{program} failed on {source}:\n{run.stdout.decode()[-2000:]}"
        output.write_bytes(made.read_bytes())
    return output


def rule_under(table: Table, row: int) -> list[tuple[int, int]]:
    """The columns, from and to, that are ruled under a row. The header's first row is 0."""
    rows, whole = table.header + table.body, [(0, table.width)]
    last_header = len(table.header) - 1
    if table.rules == "none":
        return []
    if row in (-1, last_header, len(rows) - 1):
        return whole
    if table.rules == "grid":
        spanned = {
            column
            for above in range(row + 1)
            for column, cell in enumerate(rows[above])
            if cell and above + cell.rows > row + 1
        }
        return [(column, column + 1) for column in range(table.width) if column not in spanned]
    if table.rules == "booktabs" and row < last_header:
        return [(at, at + cell.columns) for at, cell in enumerate(rows[row]) if cell and cell.is_spanner]
    return whole if table.rules == "booktabs" and row - last_header in table.group_starts else []


def latex_cell(cell: Cell, table: Table, panel_align: str) -> str:
    text = cell.text.replace("%", r"\%").replace("–", "--").replace("−", "$-$").replace("±", r"$\pm$")
    text = re.sub(r"\*+", r"$^{\g<0>}$", text)
    text = rf"\textbf{{{text}}}" if cell.bold else text
    text = r"\makecell{" + text.replace(" ", r"\\", 1) + "}" if cell.wraps else text
    text = rf"\rotatebox{{90}}{{{text}}}" if cell.rows == 4 and len(text) == 6 else text
    text = rf"\multirow{{{cell.rows}}}{{*}}{{{text}}}" if cell.rows > 1 else text
    if cell.columns == 1 and not cell.is_spanner:
        return text
    bar = "|" if table.rules == "grid" else ""
    align = bar + panel_align if cell.columns == table.width else "c"
    return rf"\multicolumn{{{cell.columns}}}{{{align}{bar}}}{{{text}}}"


def latex_table(table: Table, rng: random.Random) -> str:
    def rule(row: int) -> str:
        spans, is_booktabs = rule_under(table, row), table.rules == "booktabs"
        if sum(end - start for start, end in spans) == table.width:
            return r"\midrule" if is_booktabs else r"\hline"
        command = r"\cmidrule(lr)" if is_booktabs else r"\cline"
        return "".join(f"{command}{{{start + 1}-{end}}}" for start, end in spans)

    lines, panel_align = [], rng.choice("llc")
    for index, row in enumerate(table.header + table.body):
        cells, column = [], 0
        while column < table.width:
            cell = row[column] or Cell()
            cells.append(latex_cell(cell, table, panel_align))
            column += cell.columns
        lines.append(" & ".join(cells) + r" \\ " + rule(index) + "\n")
    label = rng.choice(["l", "l", "l", "c", "p{1.3cm}", "m{1.3cm}"]) if table.labels == 1 else "l"
    label = "l" if any(row[0] and row[0].wraps for row in table.body) else label
    specs = [label] * table.labels + [table.align] * (table.width - table.labels)
    columns = "|" + "|".join(specs) + "|" if table.rules == "grid" else "".join(specs)
    head, body = rule(-1) + " " + "".join(lines[: len(table.header)]), "".join(lines[len(table.header) :])
    caption = rf"\caption{{{table.caption}.}}"
    if table.is_long:
        repeat = rf"\endfirsthead {head}\endhead " if rng.random() < 0.6 else ""
        return rf"\begin{{longtable}}{{{columns}}}{caption}\\ {head}{repeat}{body}\end{{longtable}}"
    style = rng.choice(["", "", r"\small", r"\footnotesize"])
    style += rng.choice(["", "", r"\setlength{\tabcolsep}{3pt}", r"\renewcommand{\arraystretch}{1.3}"])
    tabular = rf"\fitted{{{style}\begin{{tabular}}{{{columns}}}{head}{body}\end{{tabular}}}}"
    tabular += rng.choice(["", "", r"\par\smallskip{\footnotesize Note: $^{*}p<0.05$; $n = 120$ in all.}"])
    if rng.random() < 0.06:
        return rf"\begin{{sidewaystable}}\centering {caption}{tabular}\end{{sidewaystable}}"
    parts = [caption, tabular] if table.caption_above else [tabular, caption]
    return (
        rf"\begin{{table}}[{rng.choice(['htbp', 'tp', 'bp'])}]\centering " + "\n".join(parts) + r"\end{table}"
    )


def latex(tables: list[Table], rng: random.Random, two_columns: bool, program: str) -> str:
    fonts = [
        r"\usepackage{mathptmx}",
        "",
        r"\usepackage[T1]{fontenc}\usepackage{lmodern}",
        r"\usepackage{mathpazo}",
    ]
    preamble = [
        rf"\documentclass[{rng.choice([10, 11])}pt{',twocolumn' if two_columns else ''}]{{article}}",
        r"\usepackage[margin=2cm]{geometry}\usepackage{booktabs,multirow,makecell,longtable,rotating}",
        rng.choice(fonts) if program == "pdflatex" else "",
        r"\newcommand{\fitted}[1]{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}}",
        rng.choice(["", r"\pagestyle{myheadings}\markright{A made-up study}"]),
    ]
    parts = [
        (r"\section{Trial}" if rng.random() < 0.3 else "")
        + FILLER * rng.randint(0, 5)
        + "\n\n"
        + (r"\clearpage " if table.is_long else "")
        + latex_table(table, rng)
        for table in tables
    ]
    return "\n\n".join([*preamble, r"\begin{document}", *parts, FILLER, r"\end{document}"])


def typst_table(table: Table, rng: random.Random) -> str:
    def cell_of(cell: Cell) -> str:
        lines = cell.text.split(" ", 1) if cell.wraps else [cell.text]
        text = "#linebreak()".join(f'#"{line}"' for line in lines)
        text = f"#strong[{text}]" if cell.bold else text
        align = f", align: {spanner_align}" if cell.is_spanner else ""
        return f"table.cell(rowspan: {cell.rows}, colspan: {cell.columns}{align})[{text}], "

    def rule(row: int) -> str:
        spans = [] if table.rules == "grid" else rule_under(table, row)
        return "".join(f"table.hline(start: {start}, end: {end}), " for start, end in spans)

    spanner_align = rng.choice(["center", "center", "auto"])
    rows = [
        "".join(cell_of(cell) for cell in row if cell) + rule(index) + "\n"
        for index, row in enumerate(table.header + table.body)
    ]
    head, body = rule(-1) + "".join(rows[: len(table.header)]), "".join(rows[len(table.header) :])
    across = {"l": "left", "c": "center", "r": "right"}[table.align]
    down = rng.choice(["top", "horizon"])
    columns = f"(1fr,) * {table.width}" if table.width < 4 and rng.random() < 0.3 else table.width
    return (
        f"#figure(table(columns: {columns}, stroke: {'0.5pt' if table.rules == 'grid' else 'none'},\n"
        f"align: (x, y) => (if x < {table.labels} {{ left }} else {{ {across} }}) + {down},\n"
        f"inset: {rng.choice(['5pt', '5pt', '3pt', '(x: 8pt, y: 4pt)'])},\n"
        f"table.header(repeat: {rng.choice(['true', 'false'])}, {head}), {body}),\n"
        f"caption: figure.caption(position: {'top' if table.caption_above else 'bottom'})[{table.caption}.])"
    )


def typst_source(tables: list[Table], rng: random.Random, two_columns: bool) -> str:
    font = rng.choice(["Libertinus Serif", "New Computer Modern"])
    parts = [
        f'#set page(columns: {1 + two_columns}, margin: 1.6cm, numbering: "1")',
        f'#set text(font: "{font}", size: {9 if two_columns else 10}pt)',
        "#set par(justify: true)",
    ]
    for table in tables:
        breakable = f"#show figure: set block(breakable: {str(table.is_long).lower()})"
        parts += [FILLER * rng.randint(0, 5), f"#[{breakable}\n{typst_table(table, rng)}]"]
    return "\n\n".join([*parts, FILLER])


def html_table(table: Table, number: int, rng: random.Random, is_full_width: bool) -> str:
    def cell_of(cell: Cell, row: int, column: int) -> str:
        text = html.escape(cell.text)
        text = text.replace(" ", "<br>", 1) if cell.wraps else text
        text = f"<b>{text}</b>" if cell.bold else text
        is_ruled = any(start <= column < end for start, end in rule_under(table, row + cell.rows - 1))
        border = "border" if table.rules == "grid" else "border-bottom"
        style = f"padding: {padding};" + (
            f"{border}: 1px solid black" if is_ruled or border == "border" else ""
        )
        align = "left" if column < table.labels else {"l": "left", "c": "center", "r": "right"}[table.align]
        tag, align = ("th", "center") if row < len(table.header) else ("td", align)
        spans = f'rowspan="{cell.rows}" colspan="{cell.columns}"'
        return f'<{tag} {spans} align="{align}" style="{style}">{text}</{tag}>'

    padding = rng.choice(["2px 4px", "3px 8px", "6px 13px"])
    rows = [
        '<tr style="page-break-inside: avoid">'
        + "".join(cell_of(cell, index, at) for at, cell in enumerate(row) if cell)
        + "</tr>\n"
        for index, row in enumerate(table.header + table.body)
    ]
    head, body = "".join(rows[: len(table.header)]), "".join(rows[len(table.header) :])
    width = ' width="100%"' if is_full_width else ""
    caption = f"<p>Table {number}: {table.caption}.</p>"
    grid = (
        f'<table{width} style="border-collapse: collapse"><thead>{head}</thead><tbody>{body}</tbody></table>'
    )
    keep = "" if table.is_long else ' style="break-inside: avoid"'
    return f"<div{keep}>{caption + grid if table.caption_above else grid + caption}</div>"


def html_source(tables: list[Table], rng: random.Random, program: str) -> str:
    # Left to choose a width, LibreOffice breaks figures over lines.
    is_full_width = program == "libreoffice" or rng.random() < 0.3
    parts = [
        f"<p>{FILLER * rng.randint(1, 4)}</p>{html_table(it, at + 1, rng, is_full_width)}"
        for at, it in enumerate(tables)
    ]
    return '<!doctype html><meta charset="utf-8"><body style="font-size: 9pt">' + "\n".join(parts)
