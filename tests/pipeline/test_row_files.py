import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from pipeline.codecs import chunk as chunk_module
from pipeline.codecs import codec_for, row_files
from pipeline.codecs.chunk import Chunk, Selection
from pipeline.errors import UserError
from pipeline.manifest import Domain

ROWS = np.array([[1.5, 20], [-2.25, 0], [3, 1e-3]], np.float32)
IDS = ["007", "008", "010"]
CLEAN = "id,x,y\n007,1.5,20\n008,-2.25,0\n010,3,1e-3\n"
HEADERLESS = "1.5,20\n-2.25,0\n3,1e-3\n"


@pytest.fixture(autouse=True)
def tiny_chunks(monkeypatch):
    monkeypatch.setattr(chunk_module, "_MAX_ROWS_PER_CHUNK", 2)


def read(path, **selection):
    chunks = list(row_files.read(str(path), Selection(**selection)))
    ids = [key for chunk in chunks for key in chunk.ids or ()] or None
    if chunks[0].sentences:
        return ids, [sentence for chunk in chunks for sentence in chunk.sentences]
    rows = np.concatenate([codec_for("vector").vectors(chunk, None) for chunk in chunks])
    return ids, chunks[0].columns, rows.tolist()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n,,\n\n"),
        "Results 2024,,\n,,\n" + CLEAN,
        "sep=;\nResults, May\n" + CLEAN.replace(",", ";"),
        CLEAN.removeprefix("id"),
        '"x" "y"\n"007" 1.5 20\n"008" -2.25 0\n"010" 3 1e-3\n',
        ",id,x,y\n0,007,1.5,20\n1,008,-2.25,0\n2,010,3,1e-3\n",
        "x,sample_id,y\n1.5,007,20\n-2.25,008,0\n3,010,1e-3\n",
        CLEAN.replace("id", "code"),
    ],
)
def test_tables_as_people_save_them(put, text):
    assert read(put("t.csv", text)) == (IDS, ("x", "y"), ROWS.tolist())


@pytest.mark.parametrize(
    "name, text, columns",
    [
        ("t.csv", HEADERLESS, None),
        ("t.csv", HEADERLESS.replace(",", ";").replace(".", ","), None),
        ("t.txt", HEADERLESS.replace(",", " "), None),
        ("t.csv", "0,1\n" + HEADERLESS, ("0", "1")),
    ],
)
def test_tables_without_names_lose_no_row(put, name, text, columns):
    assert read(put(name, text)) == (None, columns, ROWS.tolist())


def test_a_column_called_text_makes_a_table_of_sentences(put):
    assert read(put("t.csv", "id,Text,stars\n007,Very good,5\n008,Bad,1\n")) == (
        IDS[:2],
        ["Very good", "Bad"],
    )


def test_a_counter_is_no_feature_unless_listed(put):
    path = put("t.csv", "n,x\n" + "".join(f"{n},{n * n}.5\n" for n in range(6)))
    assert read(path)[1] == ("x",)
    assert read(path, columns=("n", "x"))[2][5] == [5, 25.5]


@pytest.mark.parametrize(
    "text, message",
    [
        (CLEAN.replace("-2.25", ""), r"t\.csv, row 3, column 'x': the cell is empty"),
        (CLEAN.replace("1e-3", "NA"), "row 4, column 'y': 'NA' is not a number"),
        (CLEAN.replace("20", "nan"), "row 2, column 'y'"),
        (CLEAN.replace("20", "1e99"), "too large"),
        (CLEAN.replace("008", ""), "row 3, column 'id'"),
        (CLEAN + "011,1,2,3\n", "row 5: there are 4 cells"),
        (CLEAN + "Total,2.25,20\n", "row 5: 'Total' sums up"),
        (CLEAN.replace("y", "x"), "2 columns called 'x'"),
        (HEADERLESS.replace("20", ""), "row 1, column 2: the cell is empty"),
        ('x,y\n"1,234",5\n"2,500",6\n', "decimal mark or a thousands separator"),
        ("x;y\n1,5;2\n1.234;6\n", "another decimal mark"),
        ("id,x,y\n", "no rows of data"),
        ("id,x\né,1\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_fault_is_named(put, text, message):
    with pytest.raises(UserError, match=message):
        read(put("t.csv", text))


def test_translation_matches_columns_by_name(put):
    domain = Domain(name="d", kind="vector", shape=(2,), dtype="float32", counts={}, columns=("x", "y"))
    [chunk] = codec_for("vector").read(put("t.csv", "y,note,id,x\n20,fine,007,1.5\n"), domain)
    assert (chunk.ids, chunk.rows.tolist()) == (["007"], [[1.5, 20]])
    [chunk] = codec_for("vector").read(put("t.csv", "Y,X\n20,1.5\n"), domain)
    assert chunk.rows.tolist() == [[1.5, 20]]
    with pytest.raises(UserError, match="no column 'y'"):
        next(codec_for("vector").read(put("t.csv", "x,z\n1,2\n"), domain))


@pytest.mark.parametrize("extension", sorted(row_files.EXTENSIONS))
def test_rows_survive_a_round_trip(tmp_path, extension):
    path = tmp_path / f"out{extension}"
    with row_files.open_writer(str(path), extension, ("x", "y")) as writer:
        writer.write(Chunk(ROWS[:2], ids=IDS[:2]))
        writer.write(Chunk(ROWS[2:], ids=IDS[2:]))
    names = (None, None) if extension == ".npy" else (IDS, ("x", "y"))
    assert read(path) == (*names, ROWS.tolist())


@pytest.mark.parametrize("extension", [".csv", ".txt", ".parquet", ".npy"])
def test_sentences_survive_a_round_trip(tmp_path, extension):
    path, sentences = tmp_path / f"out{extension}", ['=1+1, she "said"', "Ça va; très bien", "@you"]
    with row_files.open_writer(str(path), extension, None) as writer:
        writer.write(Chunk(sentences=sentences))
    assert read(path) == (None, sentences)
    if extension == ".csv":
        assert pd.read_csv(path)["text"].str[0].tolist() == ["'", "Ç", "'"]


def test_files_as_libraries_save_them(tmp_path):
    frame = pd.DataFrame(ROWS, IDS, ["x", "y"])
    frame.to_parquet(tmp_path / "index.parquet")
    for layout in ("csr", "csc"):
        matrix = sparse.coo_matrix(ROWS).asformat(layout)
        anndata.AnnData(matrix, frame[[]], frame.T[[]]).write_h5ad(tmp_path / f"{layout}.h5ad")
        sparse.save_npz(tmp_path / f"{layout}.npz", matrix)
    np.save(tmp_path / "column_major.npy", np.asfortranarray(ROWS, np.float64))
    for path in tmp_path.iterdir():
        names = (None, None) if path.suffix in (".npy", ".npz") else (IDS, ("x", "y"))
        assert read(path) == (*names, ROWS.tolist()), path.name
    pd.DataFrame({"id": IDS, "v": list(ROWS)}).to_parquet(tmp_path / "lists.parquet")
    assert read(tmp_path / "lists.parquet") == (IDS, ("v_0", "v_1"), ROWS.tolist())


def test_bad_arrays_are_refused(put, root):
    holed = np.where(ROWS == 3, np.nan, ROWS)
    sparse.save_npz(root / "holed.npz", sparse.csr_array(holed))
    pd.DataFrame(holed, columns=["x", "y"]).to_parquet(root / "holed.parquet")
    cases = {
        put("objects.npy", np.array([{}])): "pickled",
        put("holed.npy", holed): "row 3, column 1",
        root / "holed.npz": "row 3, column 1",
        root / "holed.parquet": "row 3, column 'x'",
        put("cube.npy", np.ones((2, 2, 2))): "shape",
        put("text.parquet", "hello"): "not a valid",
    }
    for path, message in cases.items():
        with pytest.raises(UserError, match=message):
            read(path)
