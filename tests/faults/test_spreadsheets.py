"""A trail of hostile cells gives the same rows, and no formula, in the tools that people open it with."""

import csv
import subprocess
from xml.etree import ElementTree

import duckdb
import pandas as pd
import pytest
from playground import LOG_SH, tool

from decisionlog.printable import clean
from decisionlog.trail.cells import guard

HOSTILE = [
    *("=1+1", '"=1+1"', " =1+1", "'=1+1", "+1+1", "-1+1", "@SUM(1)", "＝1+1", "\t=1+1", "\r=1+1", "a,=1+1", "a; =1+1"),
    *(
        '"open quote',
        'a "b" c',
        "line\nbreak",
        "para\u2028graph",
        "back\\",
        "\x1b[31m=1+1",
        "\ufeff=1+1",
        "n/a",
        "#x",
        "中文",
    ),
]
EXPECTED = [["p", "d", guard(clean(cell)), "e", guard(clean(cell))] for cell in HOSTILE]


@pytest.fixture
def trail(folder):
    for cell in HOSTILE:
        subprocess.run([LOG_SH, "t.tsv", "p", "d", cell, "e", cell], check=True)
    return folder.path / "t.tsv"


def test_csv_pandas_and_duckdb(trail):
    with trail.open(newline="") as file:
        assert [row[1:] for row in csv.reader(file, delimiter="\t")][1:] == EXPECTED
    assert pd.read_csv(trail, sep="\t", keep_default_na=False).iloc[:, 1:].values.tolist() == EXPECTED
    assert [list(row[1:]) for row in duckdb.read_csv(str(trail), sep="\t").fetchall()] == EXPECTED


def test_libreoffice(folder, trail):
    folder.write("export.csv", folder.out("show", "t.tsv", "--format", "csv"))
    folder.write("control.tsv", "a\tb\n=1+1\tx\n")

    def opened(separator, *names):
        profile = f"-env:UserInstallation={(folder.path / 'profile').as_uri()}"
        options = ["--headless", f"--infilter=Text - txt - csv (StarCalc):{separator},34,76", "--convert-to", "fods"]
        subprocess.run([tool("soffice"), profile, *options, *names], check=True, capture_output=True)
        return [(folder.path / name).with_suffix(".fods").read_text() for name in names]

    sheet, control = opened(9, "t.tsv", "control.tsv")
    assert "table:formula" in control
    assert "table:formula" not in sheet + opened("44/59", "export.csv")[0]
    rows = ElementTree.fromstring(sheet).findall(".//{*}table-row")[1:]
    whys = ["".join(row.findall("{*}table-cell")[3].itertext()) for row in rows]
    assert [why.replace(" ", "").strip() for why in whys] == [row[2].replace(" ", "") for row in EXPECTED]
