"""What the scripts of the rules with GROUP_PARAMS share."""

import polars as pl

from b2t.config import Context, Groups
from b2t.experiments.setting import Setting
from b2t.job import Job


class DebiasingJob(Job):
    def setting(self, rows: pl.DataFrame, contexts: list[Context] | None = None) -> Setting:
        """For the classes and images of `rows`. What is no input of the rule is computed."""
        params = self.params
        if contexts is None:
            contexts = [Context(**row) for row in self.read("contexts").to_dicts()]
        embeddings = (
            self.read("embeddings")
            if self.input.get("embeddings")
            else self.models.embeddings(rows, params.zero_shot_clip)
        )
        return Setting(
            sorted(set(rows["label"])),
            embeddings,
            contexts,
            Groups(**params.groups),
            params.template,
            params.zero_shot_clip,
            self.models,
        )
