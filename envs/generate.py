"""Print envs/b2t.yaml from the pins in pyproject.toml. `make pins` runs this."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
print("# Generated from pyproject.toml by `make pins`.")
print("# b2t itself is not listed: jobs import it from the environment that runs Snakemake.")
print("channels:\n  - conda-forge")
print("dependencies:\n  - python=3.11\n  - pip\n  - pip:")
for pin in project["dependencies"]:
    print(f"      - {pin}")
