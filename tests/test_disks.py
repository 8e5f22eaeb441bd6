"""Disks that are full, read-only or closed to us. A namespace makes them real, also for root."""

import re
import shutil
import subprocess

import polars as pl
import pytest
from helpers import B2T, b2t, command, configure, picture

MOUNT = ("unshare", "--map-root-user", "--mount", "sh", "-ec")


@pytest.fixture
def namespaces(tmp_path):
    probe = [*MOUNT, "mount -t tmpfs disk ."]
    if not shutil.which("unshare") or subprocess.run(probe, cwd=tmp_path).returncode:
        pytest.skip("this system allows no mounts in a user namespace")


@pytest.fixture
def audit(drawn, store, tmp_path):
    shutil.copytree(drawn, tmp_path / "photos")
    rows = pl.read_csv(drawn / "images.csv").filter(split="validation")
    rows.with_columns(prediction="label").write_csv(tmp_path / "preds.csv")
    (tmp_path / "out").mkdir()
    configure(tmp_path / "out", runtime={"store": str(store)})
    return ("audit", "photos", "--predictions", "preds.csv", "--quick", "--out", "out")


@pytest.mark.parametrize("size", ["12k", "128k"])
def test_a_full_disk_beside_read_only_images(namespaces, audit, tmp_path, size):
    script = f"""
        mount --bind photos photos; mount -o remount,bind,ro photos
        cp out/b2t.yaml .; mount -t tmpfs -o size={size} disk out; cp b2t.yaml out
        "$@" 2> full || find out -name '*.tmp' > left
        mount -o remount,size=50m out; "$@"
    """
    assert "made no errors" in command(*MOUNT, script, "sh", B2T, *audit, cwd=tmp_path)
    printed = (tmp_path / "full").read_text()
    assert re.search(
        rf"^b2t error: No space left on device: {tmp_path}/out.* Make room.*\n\Z", printed, re.M
    )
    assert "Traceback" not in printed
    assert not (tmp_path / "left").read_text()


def test_a_closed_image_is_skipped_and_a_closed_class_is_an_error(namespaces, tmp_path):
    for name in ("cat/a.png", "cat/b.png", "dog/a.png"):
        picture(tmp_path / "photos" / name)
    configure(tmp_path, datasets={"pets": {"images": {"layout": "folders", "root": "photos"}}})
    index = ("unshare", "--user", B2T, "run", "results/pets/skipped.csv")

    (tmp_path / "photos/cat/b.png").chmod(0)
    command(*index, cwd=tmp_path)
    skipped = pl.read_csv(tmp_path / "results/pets/skipped.csv")
    assert skipped.rows() == [("cat/b.png", "cannot be opened (Permission denied)")]

    (tmp_path / "photos/dog").chmod(0)
    output = command(*index, cwd=tmp_path, ok=False)
    (tmp_path / "photos/dog").chmod(0o700)
    assert f"b2t error: Permission denied: {tmp_path}/photos/dog." in output
    assert "Traceback" not in output


def test_a_damaged_result_is_named_and_rebuilt(audit, tmp_path):
    b2t(*audit, cwd=tmp_path)
    (damaged := tmp_path / "out/results/audit/preds/findings.parquet").write_bytes(b"PAR1")
    assert b2t(*audit, cwd=tmp_path, ok=False).startswith(f"b2t error: {damaged} is damaged.")
    damaged.unlink()
    assert "made no errors" in b2t(*audit, cwd=tmp_path)
