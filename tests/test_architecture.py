"""The imports that docs/architecture.md allows."""

import ast

import pytest
from helpers import REPOSITORY

PACKAGE = REPOSITORY / "src/b2t"
LAYERS = (
    "arrays artifacts config config_files errors locations progress startup store",
    "data methods models report",
    "captioning discovery experiments freshness",
    "api cli debiasing_job job",
)
RANK = {name: rank for rank, names in enumerate(LAYERS) for name in names.split()}


def imports():
    for path in sorted(PACKAGE.rglob("*.py")):
        module = ".".join(path.relative_to(PACKAGE).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for alias in node.names:
                    yield module, (prefix + alias.name).split(".")


def test_imports_point_one_way():
    own = [(module.split(".")[0], name[1]) for module, name in imports() if name[0] == "b2t"]
    assert not [(user, used) for user, used in own if RANK[used] > RANK[user]]
    assert {used for user, used in own if user == "methods"} == {
        "arrays",
        "config",
        "errors",
        "methods",
    }


@pytest.mark.parametrize(
    ("library", "home"),
    [
        ("torch", "models."),
        ("snakemake", "cli.tethered"),
        ("yake", "methods.keywords"),
        ("duckdb", "data.tables"),
    ],
)
def test_a_library_stays_in_its_place(library, home):
    users = {module for module, name in imports() if name[0] == library}
    assert users
    assert all(module.startswith(home) for module in users)
