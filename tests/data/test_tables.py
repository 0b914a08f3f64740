import csv
import io

import numpy as np
import openpyxl
import pytest

from cogstruct.data.spreadsheet import read_rows
from cogstruct.data.survey import list_maps
from toy_maps import ToyStudy, refusal

HEADER = ["subject", "label", "target"]
ROWS = [
    ["007", "NA", "1.5"],
    ["7", "1.0", "-2"],
    ["Zoë", "réponse à gauche", "3e-2"],
    ["s4", '=a, "b"; $c {d}/<script>', "1000"],
]
TARGETS = [1.5, -2, 0.03, 1000]


def as_text(rows, delimiter="\t", end="\n", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=end, **options).writerows(rows)
    return text.getvalue()


def read(tmp_path, content):
    path = tmp_path / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_rows(path, ["subject"])


PLAIN = [HEADER, *ROWS]
SAVED = {
    "tabs": as_text(PLAIN),
    "commas": as_text(PLAIN, ","),
    "all quoted": as_text(PLAIN, ",", quoting=csv.QUOTE_ALL),
    "decimal commas": as_text([[*row[:2], row[2].replace(".", ",")] for row in PLAIN], ";"),
    "byte-order mark": as_text(PLAIN, end="\r\n").encode("utf-8-sig"),
    "utf-16": as_text(PLAIN, end="\r\n").encode("utf-16"),
    "windows-1252": as_text(PLAIN, ";").encode("cp1252"),
    "old mac line ends": as_text(PLAIN, end="\r"),
    "separate accents": as_text(PLAIN).replace("é", "e\u0301"),
    "header case and spaces": as_text([[" Subject", "LABEL ", "Target"], *ROWS]),
    "empty rows": as_text([[], HEADER, ["", "", ""], *ROWS, [], ["", "", ""]], ","),
    "title": as_text([["Pain study, wave 2", "", ""], ["Exported", "May"], *PLAIN], ";"),
    "separator line": "sep=;\n" + as_text(PLAIN, ";"),
    "trailing separators": as_text([[*row, "", ""] for row in PLAIN], ","),
    "row names from R": as_text([HEADER, *([str(i), *row] for i, row in enumerate(ROWS))]),
    "two tables joined": as_text([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
}


def assert_original(table):
    assert table.texts(table.find("subject")) == [row[0] for row in ROWS]
    assert table.texts(table.find("label")) == [row[1] for row in ROWS]
    problems = []
    assert table.numbers([table.find("target")], problems)[:, 0].tolist() == TARGETS
    assert not problems


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, way):
    assert_original(read(tmp_path, SAVED[way]))


def test_a_workbook_reads_as_it_looks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this study"])
    sheet = book.create_sheet()
    for row in [["Title"], HEADER, *([*r[:2], t] for r, t in zip(ROWS, TARGETS, strict=True))]:
        sheet.append(row)
    sheet["A3"], sheet["A3"].number_format, sheet["A4"] = 7, "000", 7
    sheet["B6"].data_type = "s"
    book.save(tmp_path / "table.xlsx")
    assert_original(read_rows(tmp_path / "table.xlsx", ["subject"]))


@pytest.mark.parametrize("label", ["é", "Größe", "боль", "痛み", "naïve €"])
def test_short_utf8_is_never_taken_for_another_encoding(tmp_path, label):
    assert read(tmp_path, f"subject\tlabel\ns1\t{label}\n").texts("label") == [label]


@pytest.mark.parametrize("cell", ["1,234,567.5", "1.234.567,5", "1\xa0234\xa0567,5", "1'234'567.5"])
def test_thousands_that_cannot_be_decimals_are_read(tmp_path, cell):
    assert read(tmp_path, f"subject\tx\ns\t{cell}\n").numbers(["x"], []) == 1234567.5


def test_quotes_in_plain_tsv_swallow_no_rows(tmp_path):
    table = read(tmp_path, 'subject\tlabel\ns1\t"go" cue\ns2\t"stop\ns3\t5" disk\n')
    assert table.texts("label") == ['"go" cue', '"stop', '5" disk']


@pytest.mark.parametrize(
    "cells",
    [["1,234", "2"], ["1.234", "0,5"], ["12 kg"], ["nan"], ["inf"], ["1e999"], ["1_0"], [""]],
)
def test_doubtful_numbers_are_refused_by_row(tmp_path, cells):
    table = read(tmp_path, as_text([["title"], ["subject", "x"], *(["s", cell] for cell in cells)]))
    problems = []
    assert np.isnan(table.numbers(["x"], problems)[0, 0])
    assert len(problems) == 1 and "row 3" in problems[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("subject,label\n", "no rows"),
        ("subject,target\ns1,1,5\ns2,2,5\n", "more cells"),
        ('subject,label\ns1,"a\ns2,b\n', "quote"),
        (b"\xd0\xcf\x11\xe0" + bytes(500), "not a table"),
        (b"PK\x03\x04 cut short", "xlsx"),
    ],
)
def test_broken_tables_are_refused(tmp_path, content, message):
    assert message in refusal(read, tmp_path, content)[0]


def test_two_columns_of_one_name_are_refused(tmp_path):
    assert "several" in refusal(read(tmp_path, "subject,label,label\ns,a,b\n").find, "label")[0]


@pytest.mark.parametrize(
    ("label", "encoding"),
    [
        *((label, "shift_jis") for label in ("顔", "痛み", "ことば")),
        *((label, "cp1250") for label in ("słowa", "řeč", "fő", "część")),
        *((label, "cp1251") for label in ("боль", "да")),
        ("疼痛", "gbk"),
        ("été", "mac_roman"),
    ],
)
def test_a_code_page_that_would_be_garbled_is_refused(tmp_path, label, encoding):
    content = f"subject\tlabel\ns1\t{label}\n".encode(encoding)
    assert "Save it as CSV (UTF-8)" in refusal(read, tmp_path, content)[0]


def test_a_confound_named_volume_picks_no_volume(tmp_path):
    toy = ToyStudy(tmp_path)
    toy.table["volume"] = toy.table.index + 0.5
    listing = list_maps(toy.source(confounds=["volume"]))
    assert not listing.problems
    assert (listing.entries[1].volume, listing.entries[1].confounds) == (None, {"volume": "1.5"})
