import sys

import pytest
from helpers import REPOSITORY, b2t, command

from b2t.config_files import load_settings
from b2t.errors import B2TError
from b2t.locations import DEFAULTS


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ({"keywords": {"tpo": 3}}, r"unknown key keywords\.tpo \(did you mean top\?\)"),
        ({"keywords": {"top": 0}}, r"keywords\.top: .*greater than 0 \(got 0\)"),
        ({"captioning": {"correct_per_class": "some"}}, r"captioning\.correct_per_class: "),
        ({"scoring": {"clip": "vit"}}, r"scoring\.clip: 'vit' is not among the encoders"),
        ({"scoring": {"template": "a photo"}}, r"scoring\.template: a template needs"),
        ({"classifiers": {"a/b": {}}}, "names become folders"),
        ({"datasets": {"x": {"images": {"layout": "table", "root": "."}}}}, "needs 'table'"),
    ],
)
def test_a_fault_is_named_in_one_line(override, message):
    with pytest.raises(B2TError, match=message) as caught:
        load_settings(DEFAULTS, override)
    assert "\n" not in str(caught.value)


def test_overrides_keep_their_siblings_and_may_be_text():
    keywords = load_settings(DEFAULTS, {"keywords": {"top": "5"}}).keywords
    assert (keywords.top, keywords.max_words) == (5, 3)


def test_the_workflow_shows_no_traceback(tmp_path):
    output = b2t("run", "--config", "sed=1", cwd=tmp_path, ok=False)
    assert "unknown key sed (did you mean seed?)" in output
    assert "Traceback" not in output


def test_the_conda_environment_follows_the_pins():
    generated = command(sys.executable, "envs/generate.py", cwd=REPOSITORY)
    assert generated == (REPOSITORY / "envs/b2t.yaml").read_text()


def test_model_rules_ask_slurm_for_a_gpu(tmp_path):
    output = b2t("run", "--workflow-profile", "slurm", "--dry-run", cwd=tmp_path)
    resources = {
        job.partition(":")[0]: line
        for job in output.split("rule ")
        for line in job.splitlines()
        if "resources:" in line
    }
    assert "gpu=1" in resources["caption_images"]
    assert "runtime=240" in resources["caption_images"]
    assert "gpu" not in resources["extract_keywords"]
