"""Putting a data set in place: all of it or nothing, and never over a user's files."""

import shutil
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pooch

from b2t.config import Download
from b2t.errors import REMEDIES, B2TError, first_line


@contextmanager
def staged(root: Path) -> Iterator[Path]:
    """Yield a folder that becomes `root` once the block succeeds."""
    scratch = root.with_name(f".{root.name}.partial")
    shutil.rmtree(scratch, ignore_errors=True)  # What a killed run left.
    scratch.mkdir()
    try:
        yield scratch / "content"
        (scratch / "content").replace(root)  # Fails rather than overwrite a folder with files.
    finally:
        shutil.rmtree(scratch)


def download(archive: Download, root: Path) -> None:
    """Fetch, verify and unpack a tar archive as `root`."""
    with staged(root) as folder:
        fetcher = pooch.create(
            folder.parent,
            base_url="",
            registry={"archive": archive.sha256 or f"md5:{archive.md5}"},
            urls={"archive": archive.url},
            retry_if_failed=archive.retries,
        )
        unpacked = folder.with_name("unpacked")
        try:
            with tarfile.open(fetcher.fetch("archive", downloader=_fetch_tar)) as tar:
                _unpack(tar, unpacked)
        except (OSError, EOFError, KeyError, ValueError, tarfile.TarError) as error:
            if isinstance(error, OSError) and error.errno in REMEDIES:
                raise OSError(error.errno, error.strerror, str(root.absolute())) from error
            raise B2TError(
                f"Could not download {archive.url} ({first_line(error)[:200]}). Get the archive "
                f"another way and put the contents of its top folder in {root.absolute()}/."
            ) from None
        entries = [entry for entry in unpacked.iterdir() if not entry.name.startswith(".")]
        shutil.move(entries[0] if len(entries) == 1 and entries[0].is_dir() else unpacked, folder)


def _unpack(tar: tarfile.TarFile, folder: Path) -> None:
    """Links become copies. tarfile's own filter is missing before Python 3.11.4, and until
    3.11.13 links could get past it.
    """
    folder.mkdir()
    for member in tar:
        if member.isdir():
            continue
        path = folder / member.name
        if not path.resolve().is_relative_to(folder.resolve()):
            raise ValueError(f"its {member.name!r} lies outside of its folder")
        if (content := tar.extractfile(member)) is None:
            raise ValueError(f"its {member.name!r} is no plain file")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            shutil.copyfileobj(content, file)


def _fetch_tar(url: str, path: str, fetcher: pooch.Pooch) -> None:
    pooch.HTTPDownloader(progressbar=True, chunk_size=1 << 20, timeout=30)(url, path, fetcher)
    if not tarfile.is_tarfile(path):
        raise ValueError("the server sent no tar archive, but something like an HTML error page")
