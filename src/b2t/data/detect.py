"""Recognising the layout of what a user points `b2t audit` at."""

from pathlib import Path

from b2t.config import Source
from b2t.data.files import IMAGE_SUFFIXES, walk
from b2t.data.layouts import celeba, dollar_street, imagenet, parquet, waterbirds
from b2t.errors import B2TError

ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".7z", ".rar")


def detect_source(
    images: Path, predictions: Path | None, target: str | None, attribute: str | None
) -> Source:
    if not images.exists():
        raise B2TError(
            f"{images} does not exist. Give a folder of images, a table, or Parquet files."
        )
    if images.is_file() and images.suffix.lower() in ARCHIVES:
        raise B2TError(f"{images} is compressed. Unpack it first.")
    has_files = images.is_dir() and any(walk(images, IMAGE_SUFFIXES))
    if not has_files and parquet.files_with_images(images):
        return Source(layout="parquet", root=images, target=target, attribute=attribute)
    if images.is_file():
        return Source(layout="table", root=images.parent, table=predictions or images)
    if predictions:
        # The file alone decides which images are audited, so nothing else is even listed.
        return Source(layout="table", root=images, table=predictions)
    if celeba.attribute_file(images):
        if target is None:
            raise B2TError(
                f"{images} is CelebA. Say which attribute the model predicts, such as --target "
                "Blond_Hair."
            )
        return Source(layout="celeba", root=images, target=target, attribute=attribute)
    if dollar_street.is_dollar_street(images):
        return Source(layout="dollar_street", root=images)
    if (images / imagenet.SOLUTION).is_file():
        return Source(layout="imagenet", root=images)
    if metadata := waterbirds.metadata_file(images):
        if metadata != images / "metadata.csv" or b"place_filename" in metadata.read_bytes()[:1024]:
            return Source(layout="waterbirds", root=images)
        return Source(layout="table", root=images, table=metadata)
    return Source(layout="folders", root=images)
