import os
import unicodedata

import pandas as pd
import pytest

from pipeline.data import files
from pipeline.data.table import read_table
from pipeline.errors import UserError

IDS = ["007", "7", "NA", "1E5"]
TEXTS = ['She said "no", twice;\n\n\tthen left.', "None", "Café “au lait”", "=1+1"]
SCORES = [0, 1.5, 2, 3]
CLEAN = pd.DataFrame({"essay_id": IDS, "text": TEXTS, "score": SCORES})
CSV = CLEAN.to_csv(index=False, lineterminator="\n")


def contents(path):
    table = read_table(path, CLEAN.columns)
    ids, text, score = (table.require([name], option="--name") for name in CLEAN.columns)
    return table.names(ids).tolist(), table.cells[text].tolist(), table.numbers(score).tolist()


@pytest.fixture
def read(tmp_path):
    def read_content(content, name="essays.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return contents(tmp_path / name)

    return read_content


FORMS = {
    "clean": CSV,
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "semicolons": CLEAN.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": CLEAN.to_csv(index=False, decimal=","),
    "bom": CSV.encode("utf-8-sig"),
    "utf-16": CSV.encode("utf-16"),
    "windows": CSV.replace("\n", "\r\n").encode("cp1252"),
    "carriage returns": CSV.replace("\n", "\r"),
    "separate accents": unicodedata.normalize("NFD", CSV),
    "title": '"Spring" essays; scored, by text, in May, 2020\n\n' + CSV,
    "empty rows": "\n" + CSV.replace("\nNA", "\n,,\n\nNA") + ",,\n",
    "header case": CSV.replace("essay_id,text,score", "Essay ID,TEXT ,Score"),
    "spaces after commas": CSV.replace("essay_id,text,", "essay_id, text, ").replace('007,"', '007, "'),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_clean_file(read, form):
    assert read(FORMS[form]) == (IDS, TEXTS, SCORES)


@pytest.mark.parametrize("form", FORMS)
def test_the_size_of_the_blocks_that_are_read_changes_nothing(read, form, monkeypatch):
    monkeypatch.setattr(files, "_BLOCK", 3)
    monkeypatch.setattr("pipeline.data.table._ROWS_AT_ONCE", 1)
    assert read(FORMS[form]) == (IDS, TEXTS, SCORES)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
def test_the_encoding_may_show_in_the_last_row_alone(read, encoding):
    last = "Café" if encoding == "cp1252" else "Café 한글 😊"
    rows = "".join(f"{number},{'word ' * 400},1\n" for number in range(1_000))
    assert read(f"essay_id,text,score\n{rows}x,{last},2\n".encode(encoding))[1][-1] == last


def test_a_pipe_is_refused_unread(tmp_path):
    os.mkfifo(tmp_path / "essays.csv")
    with pytest.raises(UserError, match="is a pipe"):
        contents(tmp_path / "essays.csv")


def test_parquet_and_json_lines(tmp_path, read):
    CLEAN.set_index("essay_id").to_parquet(tmp_path / "essays.parquet")
    assert contents(tmp_path / "essays.parquet") == (IDS, TEXTS, SCORES)
    assert read(CLEAN.to_json(orient="records", lines=True), "essays.jsonl") == (IDS, TEXTS, SCORES)


def test_workbook_with_a_cover_sheet_and_a_margin(tmp_path):
    path = tmp_path / "essays.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Notes": ["Scored in May"]}).to_excel(book, sheet_name="Cover")
        CLEAN[:3].assign(essay_id=["007", 7, "NA"]).to_excel(book, index=False, startrow=2, startcol=1)
    assert contents(path) == (IDS[:3], TEXTS[:3], SCORES[:3])
    assert read_table(path, ["score"]).cells.index.tolist() == [4, 5, 6]


def test_a_second_sheet_of_essays_is_never_passed_over(tmp_path):
    with pd.ExcelWriter(tmp_path / "essays.xlsx") as book:
        for name in ("May", "June"):
            CLEAN.to_excel(book, sheet_name=name, index=False)
    with pytest.raises(UserError, match="'May', 'June'"):
        contents(tmp_path / "essays.xlsx")


@pytest.mark.parametrize(
    "rest",
    ["2,two,2\n", '2,"two, quoted",2\n', '2,two,2\n3,three inches",3\n'],
    ids=["never closed", "closed by a quoted cell", "closed by another stray quote"],
)
def test_an_open_quote_never_swallows_rows(read, rest):
    with pytest.raises(UserError, match=r"row 3 \(line 4\): a cell opens a quote"):
        read('essay_id,text,score\n0,"two\nlines",0\n1,"one,1\n' + rest)


def test_a_row_that_starts_with_a_space_is_not_swallowed_either(read):
    with pytest.raises(UserError, match="row 2: a cell opens a quote"):
        read('essay_id,text\n1,"He said hello\n2,Fine\n3, I am 6 foot 2"\n')


def test_a_dated_letter_is_no_pair_of_rows(read):
    letter = "Dear Principal,\nThank you. May\n20, 2018"
    assert read(f'essay_id,text,score\n1,"{letter}",3\n') == (["1"], [letter], [3])


def test_a_tsv_written_without_quoting_keeps_its_rows(read):
    rows = 'essay_id\ttext\tscore\n1\t"Stop," he said.\t1\n2\tShe said "no"\t2\n'
    assert read(rows) == (["1", "2"], ['"Stop," he said.', 'She said "no"'], [1, 2])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "Title\n\n" + CSV.replace("1.5", "good"),
            "essays.csv, row 5, column 'score': 'good' is not a number",
        ),
        (CSV.replace("1.5", "inf"), "'inf' is not a number"),
        (CSV.replace("1.5", '"1,200"'), "row 3.*thousands or a decimal"),
        (CSV.replace("None", "one, two"), "row 3: the header has 3 cells, this row 4"),
        (CSV.replace("None", "one\ntwo"), "row 3: the header has 3 cells, this row 2"),
        (CSV.replace("\nNA", "\n"), "row 4, column 'essay_id': an empty cell"),
        (CSV.replace("score", "mark"), "no column 'score'.*--name.*'mark'"),
        ("essay_id,text,score,Score\n1,a,1,2\n", "2 columns called 'score'"),
        ("", "holds no table"),
        ("essay_id,text,score\n", "holds no table"),
        (b"\xd0\xcf\x11\xe0\0\0", "not readable text"),
        (b"PK\x03\x04 cut short", "not a readable .xlsx"),
        (b"PAR1 cut short", "not a readable Parquet"),
    ],
    ids=lambda value: value[-25:] if isinstance(value, str) else "bytes",
)
def test_faults_are_named(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content)


def test_a_missing_or_huge_file_is_refused(tmp_path, read, monkeypatch):
    with pytest.raises(UserError, match=r"Cannot read .*absent.csv"):
        contents(tmp_path / "absent.csv")
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10)
    with pytest.raises(UserError, match="over the limit"):
        read(CSV)
