"""b2t installed away from its checkout."""

import shutil
import sys
import sysconfig

import polars as pl
import pytest
from helpers import B2T, REPOSITORY, command, configure

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_installed_package_does_the_main_job(real_data, store, tmp_path, origin):
    command(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    pip = tmp_path / "venv/bin/pip"
    if origin == "wheel":
        command(pip, "wheel", "--no-deps", REPOSITORY, cwd=tmp_path)
    package = next(tmp_path.glob("b2t-*.whl"), f"git+{REPOSITORY.as_uri()}")
    command(pip, "install", "--no-deps", package, cwd=tmp_path)
    # Borrow the gigabytes of dependencies. Their .pth files, which lead to the checkout, are not
    # read.
    (site,) = tmp_path.glob("venv/lib/python*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    (tmp_path / "resources").mkdir()
    (tmp_path / "resources/waterbirds").symlink_to(real_data / "waterbirds-mini")
    configure(tmp_path, runtime={"store": str(store)}, captioning={"correct_per_class": 4})
    targets = ("results/waterbirds/table1.csv", "results/waterbirds/report.html")
    output = command(tmp_path / "venv/bin/b2t", "run", "--cores", "all", *targets, cwd=tmp_path)
    assert str(site / "b2t/packaged") in output
    assert "b2t_pos_paper" in pl.read_csv(tmp_path / targets[0])["method"]


@pytest.mark.skipif(not shutil.which("conda"), reason="conda is not on PATH")
def test_a_rule_imports_b2t_in_the_conda_environment(tmp_path):
    target = "results/demo/erm/predictions.parquet"
    output = command(B2T, "run", target, "--sdm", "conda", cwd=tmp_path)
    assert "Activating conda environment" in output
    assert pl.read_parquet(tmp_path / target).height == 96
