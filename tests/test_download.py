import hashlib
import io
import shutil
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import polars as pl
import pytest
from helpers import b2t, configure, picture

from b2t.config import Download
from b2t.data.download import download
from b2t.errors import B2TError

IMAGES = "results/waterbirds/images.parquet"


def birds(root):
    picture(root / "001.Albatross/a.jpg")
    (root / "metadata.csv").write_text(
        "img_id,img_filename,y,split,place\n1,001.Albatross/a.jpg,1,2,0\n"
    )
    return root


def packed(folder, name="waterbird_complete95_forest2water2"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        tar.add(folder, arcname=name)
    return buffer.getvalue()


@pytest.fixture
def server():
    """Answers with the queued bodies in turn; None is a server error."""
    answers = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = answers.pop(0) if answers else None
            self.send_response(503 if body is None else 200)
            self.send_header("Content-Length", str(len(body or b"")))
            self.end_headers()
            self.wfile.write(body or b"")

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        yield answers, f"http://127.0.0.1:{http.server_port}/birds.tar.gz"
        http.shutdown()


def entry(url, archive, retries=0):
    return {"url": url, "sha256": hashlib.sha256(archive).hexdigest(), "retries": retries}


def test_the_workflow_retries_then_downloads_once(tmp_path, server):
    answers, url = server
    archive = packed(birds(tmp_path / "source"))
    answers += [None, b"<html>busy</html>", archive]
    configure(tmp_path, datasets={"waterbirds": {"download": entry(url, archive, retries=2)}})
    b2t("run", IMAGES, cwd=tmp_path)
    assert pl.read_parquet(tmp_path / IMAGES).row(0)[:4] == (
        "001.Albatross/a.jpg",
        "waterbird",
        "test",
        "land",
    )
    assert "Nothing to be done" in b2t("run", IMAGES, cwd=tmp_path)
    b2t("run", IMAGES, "--forceall", cwd=tmp_path)  # The server would now refuse.
    shutil.rmtree(tmp_path / "resources/waterbirds")
    answers.append(archive)
    b2t("run", IMAGES, cwd=tmp_path)
    assert (tmp_path / "resources/waterbirds/metadata.csv").exists()


@pytest.mark.parametrize("linked", [False, True])
def test_a_users_folder_is_used_and_never_changed(tmp_path, server, linked):
    root = birds(tmp_path / "mine")
    (tmp_path / "resources").mkdir()
    place = tmp_path / "resources/waterbirds"
    place.symlink_to(root) if linked else shutil.move(root, place)
    configure(tmp_path, datasets={"waterbirds": {"download": entry(server[1], b"")}})
    before = {path: path.stat().st_ctime_ns for path in place.rglob("*")}
    b2t("run", IMAGES, "--forceall", cwd=tmp_path)
    b2t("run", IMAGES, "--delete-all-output", cwd=tmp_path)
    assert {path: path.stat().st_ctime_ns for path in place.rglob("*")} == before


@pytest.mark.parametrize(
    ("body", "cause"), [(b"<html>moved</html>", "HTML error page"), (bytes(1024), "SHA256")]
)
def test_a_wrong_file_leaves_nothing_and_says_where_the_files_go(tmp_path, server, body, cause):
    answers, url = server
    answers.append(body)
    with pytest.raises(
        B2TError, match=f"{cause}.*put the contents of its top folder in {tmp_path}/birds"
    ):
        download(Download(**entry(url, b"other")), tmp_path / "birds")
    assert not list(tmp_path.iterdir())


def test_an_archive_stays_inside_its_folder(tmp_path, server):
    answers, url = server
    answers.append(archive := packed(birds(tmp_path / "source"), name="../../outside"))
    with pytest.raises(B2TError, match="outside"):
        download(Download(**entry(url, archive)), tmp_path / "birds")
    assert [path.name for path in tmp_path.iterdir()] == ["source"]


@pytest.mark.parametrize("target", ["../../outside", "/outside", "birds/metadata.csv"])
def test_links_in_an_archive_become_copies_or_are_refused(tmp_path, server, target):
    answers, url = server
    birds(tmp_path / "source/birds")
    (tmp_path / "source/link").symlink_to(target)
    answers.append(archive := packed(tmp_path / "source"))
    if "outside" in target:
        with pytest.raises(B2TError, match="outside"):
            download(Download(**entry(url, archive)), tmp_path / "set")
    else:
        download(Download(**entry(url, archive)), tmp_path / "set")
        assert not (tmp_path / "set/link").is_symlink()
        assert (tmp_path / "set/link").read_text().startswith("img_id")


def test_what_a_killed_download_left_is_cleared(tmp_path, server):
    answers, url = server
    picture(tmp_path / ".birds.partial/unpacked/half.png")
    answers.append(archive := packed(birds(tmp_path / "source")))
    download(Download(**entry(url, archive)), tmp_path / "birds")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["birds", "source"]
    assert not list(tmp_path.rglob("half.png"))


def test_two_data_sets_share_one_archive_as_imagenet_c_does(tmp_path, server):
    answers, url = server
    for corruption in ("snow", "frost"):
        picture(tmp_path / f"weather/{corruption}/3/n01440764/a.JPEG")
    picture(tmp_path / "resources/imagenet/val/n01440764/a.JPEG")
    answers.append(archive := packed(tmp_path / "weather", name="."))
    source = {"download": {"url": url, "md5": hashlib.md5(archive).hexdigest(), "retries": 0}}
    names = ("imagenet_c_snow", "imagenet_c_frost")
    configure(tmp_path, datasets=dict.fromkeys(names, source))
    b2t("run", *(f"results/{name}/images.parquet" for name in names), cwd=tmp_path)
    for name in names:
        assert pl.read_parquet(tmp_path / f"results/{name}/images.parquet")["group"].to_list() == [
            "clean",
            "shifted",
        ]
