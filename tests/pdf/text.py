"""Prints one report with each program, and holds the figures that retally reads to the source and to pdftotext.

python tests/pdf/text.py RETALLY
python tests/pdf/text.py --remake     writes the PDFs in fixtures/pdf
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from typeset import compile_pdf

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures" / "pdf"
# Each PDF's name, its program and its source.
REPORTS = [
    ("pdflatex", "pdflatex", "report.tex"),
    ("publisher", "pdflatex", "publisher.tex"),
    ("xelatex", "xelatex", "report.tex"),
    ("typst", "typst", "report.typ"),
    ("chromium", "chromium", "report.html"),
    ("libreoffice", "libreoffice", "report.html"),
]
# Each quote, a value, and the status that it must get.
QUOTES = [
    ("we scored {} positions", 2350, "confirmed"),
    ("mean shift is {} points", -67.25, "confirmed"),
    ("{} points, with", 67.25, "refuted"),
    ("with p {} and", 0.0002, "confirmed"),
    ("spread of 4.5 ± {}.", 0.75, "confirmed"),
    ("smallest effect is {} in all", 0.000012, "confirmed"),
    ("Recall reaches {} at best", 0.912, "error"),
    ("wins {} games", 44, "confirmed"),
    ("first coefficient of efficiency is {} there", 0.38, "confirmed"),
]
DECIMAL = re.compile(r"[−-]?\d+\.\d+")


def verify(retally: str, pdf: Path, quotes: list[tuple[str, float, str]]) -> dict:
    pdf.with_name("d.csv").write_text("row,x\n" + "".join(f"{at},{it[1]}\n" for at, it in enumerate(quotes)))
    claims = "".join(
        f'[claims.c{at}]\nfrom = "d"\nwhere = "row = {at}"\nvalue = "max(x)"\nquote = "{it[0]}"\n'
        for at, it in enumerate(quotes)
    )
    contract = f'format = 1\nwriteups = ["{pdf.name}"]\n[inputs.d]\npath = "d.csv"\n{claims}'
    pdf.with_name("retally.toml").write_text(contract)
    subprocess.run([retally, "pin"], cwd=pdf.parent, check=True, capture_output=True)
    return json.loads(
        subprocess.run([retally, "verify", "--json"], cwd=pdf.parent, check=False, capture_output=True).stdout
    )


def check(retally: str, name: str, pdf: Path) -> list[str]:
    claims = {claim["name"]: claim["status"] for claim in verify(retally, pdf, QUOTES)["claims"]}
    faults = [
        f"{name}: {quote!r} is {claims[f'c{at}']}, not {status}"
        for at, (quote, _, status) in enumerate(QUOTES)
        if claims[f"c{at}"] != status
    ]
    unchecked = [figure["text"] for figure in verify(retally, pdf, [])["writeups"][pdf.name]["unchecked"]]
    if counts := [text for text in unchecked if text in ("2", "3", "4")]:
        faults.append(f"{name}: the line numbers {counts} are taken for figures")
    # pdftotext believes what a font says of its signs, and joins a superscript to its figure.
    if name != "publisher":
        text = subprocess.run(
            ["pdftotext", "-layout", pdf, "-"], check=True, capture_output=True, text=True
        ).stdout
        theirs = Counter(DECIMAL.findall(text.replace("0.912", "0.91")))
        ours = Counter(DECIMAL.findall(" ".join(unchecked)))
        if ours != theirs or len(ours) < 20:
            faults.append(
                f"{name}: only retally reads {list(ours - theirs)}, only pdftotext {list(theirs - ours)}"
            )
    return faults


def main(argument: str) -> None:
    faults = []
    for name, program, source in REPORTS:
        if argument == "--remake":
            compile_pdf(program, FIXTURES / source, FIXTURES / f"{name}.pdf")
            continue
        with tempfile.TemporaryDirectory() as folder:
            pdf = compile_pdf(program, FIXTURES / source, Path(folder, f"{name}.pdf"))
            faults += check(str(Path(argument).resolve()), name, pdf)
    print("\n".join(faults) or f"{len(REPORTS)} PDFs: no fault")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main(sys.argv[1])
