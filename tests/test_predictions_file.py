import polars as pl
import pytest

from b2t.data.predictions import read_predictions
from b2t.errors import B2TError

CLEAN = "image,label,prediction\na.png,café,NA\nb.png,NA,NA\n"
EXPECTED = [("a.png", "café", "NA"), ("b.png", "NA", "NA")]


def read(tmp_path, content):
    path = tmp_path / "predictions.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_predictions(path, tmp_path).select("image", "label", "prediction").rows()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.encode("utf-8-sig"),
        "My results,,\n,,\n" + CLEAN + "  \n",
        "My results\n\n" + CLEAN + ",,\n",
        ", File Name ,Y,Pred\n1,./b.png,NA,NA\n0,a.png,café,NA\n",
        CLEAN + "a.png,café,NA\n",
        CLEAN + CLEAN,
        CLEAN.replace("é", "e\u0301").replace(".png", ".png\0"),
        "Exported,2024,\n" + CLEAN,
        "Run 3, March, resnet, v2\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        "image,label,prediction,\na.png,café,NA,\nb.png,NA,NA,a note\n",
        'image,label,prediction,caption\na.png,café,NA\nb.png,NA,NA,"two\nlines"\n',
        "*,^a$,image,label,Label,prediction\n1,2,a.png,café,café,NA\n1,2,b.png,NA,NA,NA\n",
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    assert read(tmp_path, content) == EXPECTED


def test_parquet_with_absolute_paths_and_numbers(tmp_path):
    pl.DataFrame(
        {"image": [str(tmp_path / "a.png")], "label": [1], "prediction": [1.0]}
    ).write_parquet(tmp_path / "p.parquet")
    assert read_predictions(tmp_path / "p.parquet", tmp_path).row(0)[:3] == ("a.png", "1", "1")


def test_only_the_validation_split_is_audited_if_there_is_one(tmp_path):
    header = "image,label,prediction,split\na.png,x,x,test\n"
    assert [row[0] for row in read(tmp_path, header + "b.png,x,x,val\n")] == ["b.png"]
    assert [row[0] for row in read(tmp_path, header + "b.png,x,x,train\n")] == ["a.png", "b.png"]


def test_another_spelling_of_the_label_is_no_error(tmp_path):
    rows = read(
        tmp_path,
        "image,label,prediction\na.png,sea "
        "lion,Sea_Lion\nb.png,n01440764,tench\nc.png,cafe\u0301,café\n",
    )
    assert [label == prediction for _, label, prediction in rows] == [True] * 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("image,label\na.png,x\n", "needs a column named 'prediction'"),
        ("image,label,prediction\na.png,x,\n", "'prediction' is empty in data row 1"),
        ("image,label,prediction\na.png,cat,0\n", "share no class"),
        (CLEAN + "a.png,café,café\n", "disagree about 'a.png'"),
        ("image,label,prediction\n", "has no rows"),
        (CLEAN + "c.png,tench, Tinca tinca,NA\n", "more cells than headers in the row 'c.png'"),
        (CLEAN + 'c.png,NA,"NA\nd.png,NA,NA\n', "quote that is not closed"),
        (CLEAN + "Total: 2\n", "'label' is empty in data row 3"),
        ("image,label,label,prediction\na.png,x,y,x\n", "several columns named 'label'"),
        ("image,label,prediction\na.png,1,0.93\nb.png,0,0.0\n", "such as '0.93' are scores"),
        ("", "holds no text table"),
    ],
)
def test_bad_files_name_their_fault(tmp_path, content, message):
    with pytest.raises(B2TError, match=message):
        read(tmp_path, content)
