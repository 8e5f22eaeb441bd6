from b2t.config import Published
from b2t.data.classes import readable_names
from b2t.discovery import lexicon_of
from b2t.job import Job
from b2t.methods.prompts import caption_keywords, keyword_templates, prompt_table

with Job(globals()["snakemake"]) as job:
    dataset, params = job.params.dataset, job.params
    names = readable_names(job.read("images")["label"].unique(), dataset["class_names"])
    keywords, classes = caption_keywords(job.read("keywords")), list(names.values())
    lexicon = lexicon_of(
        [*keywords["keyword"], *classes],
        params.scoring["template"],
        params.scoring_clip,
        job.models,
    )
    captions = job.read("captions")["caption"].to_list()
    discovered = keyword_templates(
        keywords, captions, classes, lexicon, params.zero_shot["max_phrases"]
    )
    job.write(
        "prompts",
        prompt_table(names, discovered, dataset["group_names"], Published(**dataset["paper"])),
    )
