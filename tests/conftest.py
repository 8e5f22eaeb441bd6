import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from b2t.config_files import load_settings
from b2t.data.demo import draw_demo
from b2t.locations import DEFAULTS
from b2t.models.cached import Models


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("B2T_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("B2T_TEST_DATA does not point at the real test data")
    return Path(folder).absolute()


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    """One store for all tests that are not about the store."""
    return tmp_path_factory.mktemp("store")


@pytest.fixture(scope="session")
def settings(store):
    return load_settings(DEFAULTS, {"runtime": {"store": store}})


@pytest.fixture(scope="session")
def models(settings):
    return Models(settings.runtime, threads=2)


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    """The demo's images and images.csv."""
    root = tmp_path_factory.mktemp("drawn") / "demo"
    draw_demo(root)
    return root


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if chromium is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
