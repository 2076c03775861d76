"""Tables as programs and people save them."""

import numpy as np
import openpyxl
import pytest

from clonk.stimuli.errors import InputError
from clonk.stimuli.tables import numbers, read_cells, read_table

CLEAN = {"clip_name": ["a b", "c"], "height": [1.5, 2.0]}


def read(tmp_path, text, **limits):
    path = tmp_path / "table.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    table = read_table(path, CLEAN, **limits)
    return {"clip_name": list(table["clip_name"]), "height": list(numbers(table["height"], path))}


@pytest.mark.parametrize(
    "text",
    [
        "clip_name,height\na b,1.5\nc,2\n",
        "\ufeffClip Name;HEIGHT\r\na b;1,5\r\nc;2\r\n",
        "clip_name\theight\r\na b\t1.5\r\nc\t2\r\n".encode("utf-16"),
        "clip_name,height\ra b,1.5\rc,2",
        "sep=;\nHeight, by clip;;\n\n clip.name ; height;\n;;\n a b ; 1,5 ;\n\nc;2;\n;;\n",
        'height\tclip-name\n1.5\t"a b"\n2\tc\n',
        '"","clip_name","height"\n"1","a b",1.5\n"2","c",2\n',
        '"clip_name" "height"\n"1" "a b" 1.5\n"2" "c" 2\n',
        'clip_name, height, remark\n"a b", "1,5", "two\nlines"\nc, 2\n',
    ],
)
def test_everyday_forms_give_the_clean_table(tmp_path, text):
    assert read(tmp_path, text) == CLEAN


def test_cells_stay_text_in_a_long_table_and_in_one_without_a_header(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("0,0,1\n" + "007,1.0,2\n" * 300_000)
    header, cells = read_cells(path, CLEAN)
    assert (header, set(cells[0]), set(cells[1])) == (["0", "0", "1"], {"007"}, {"1.0"})


def test_a_workbook_is_read_from_the_sheet_that_has_the_table(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "table.xlsx"
    book.active.append(["Notes", "on the data", "in general"])
    sheet = book.create_sheet("Data")
    for row in (["A title"], [], ["Clip name", "Height"], [7, 1.5], [], ["c", "NA"]):
        sheet.append(row)
    book.save(path)
    table = read_table(path, CLEAN)
    assert table["clip_name"].to_dict() == {4: "7", 6: "c"}
    assert np.array_equal(numbers(table["height"], path), [1.5, np.nan], equal_nan=True)
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(InputError, match="'Data' and 'Data Copy'"):
        read_table(path, CLEAN)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows"),
        ("clip_name,height\n", "no rows"),
        ("clip_name,height\na,1,5\nb,2,5\n", "row 2: there are more cells"),
        ("clip_name,height\n" + "a,1\n" * 600 + "b,2,3,4,5\n", "line 602"),
        ('clip_name,height\n"a,1\nb,2\n', "quotes"),
        ("Title\n\nclip_name,height\na,1\n\nb,2 m\n", "row 6: '2 m' under height is not a number"),
        ("clip_name;height\na;1.5\nb;1,500\n", "row 3: '1,500' under height has a comma"),
        (
            'clip_name,height\na,500\nb,"1,000"\n',
            "row 3: '1,000' under height could hold thousands",
        ),
        ("clip_name,height,Height\na,1,2\n", "two columns named height"),
        ("clip_name,height\né,1\n".encode("cp1252"), "not UTF-8"),
        ("clip_name,height\n" + "a,1\n" * 5000, r"more than 0\.01 MB"),
    ],
)
def test_what_cannot_be_read_safely_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text, largest=10_000)
