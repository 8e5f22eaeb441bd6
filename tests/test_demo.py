import polars as pl
import pytest
from helpers import b2t, configure

from b2t import artifacts


@pytest.fixture(scope="module")
def demo(tmp_path_factory, store):
    folder = tmp_path_factory.mktemp("demo")
    configure(folder, runtime={"store": str(store)}, captioning={"correct_per_class": 4})
    b2t("run", cwd=folder)
    return folder / "results/demo"


def test_the_planted_context_leads_the_caption_keywords(demo):
    keywords = pl.read_parquet(demo / "erm/keywords.parquet").filter(
        pl.col("sources").list.contains("caption"), "significant"
    )
    assert {"trees", "forest"} & set(keywords.filter(label="circle")["keyword"].head(3))
    assert "trees" in (demo / "summary.txt").read_text()


def test_table_1_has_its_rows_and_a_parquet_twin(demo):
    table = pl.read_csv(demo / "table1.csv")
    assert table["method"].to_list()[:4] == ["base", "group_names", "b2t_neg", "b2t_pos"]
    assert table.columns == pl.read_parquet(demo / "table1.parquet").columns
    assert (table["worst_group_low"] <= table["worst_group"]).all()


def test_debiasing_repairs_the_classifier(demo):
    before, after = pl.read_csv(demo / "erm/debiased.csv")["worst_group"]
    assert before < 60 < 80 < after


def test_files_say_where_they_come_from(demo):
    about = artifacts.provenance(demo / "table1.parquet")
    assert about["format_version"] == 1
    assert about["settings"]["keywords"]["top"] == 20
    assert len(about["models"]["HuggingFaceTB/SmolVLM-256M-Instruct"]) == 40


def test_a_second_run_does_nothing(demo):
    assert "Nothing to be done" in b2t("run", cwd=demo.parents[1])


def test_the_report_shows_the_debiasing_results(demo, browser):
    page = browser.new_page()
    page.goto((demo / "report.html").as_uri())
    assert "With the discovered keywords" in page.inner_text("#debiasing")
