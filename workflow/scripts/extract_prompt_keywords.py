from b2t.config import Keywords
from b2t.discovery import lexicon_of
from b2t.job import Job
from b2t.methods.attributes import measure_shares, prompt_keywords
from b2t.methods.sampling import one_per_image

with Job(globals()["snakemake"]) as job:
    params = job.params
    images = job.read("generated").join(
        one_per_image(job.read("captions")), on="image", maintain_order="left"
    )
    candidates = prompt_keywords(images, params.supplied, Keywords(max_words=1, **params.keywords))
    lexicon = lexicon_of(candidates["keyword"], params.template, params.scoring_clip, job.models)
    embeddings = job.models.embeddings(images, params.scoring_clip)
    job.write("prompt_keywords", measure_shares(candidates, images, embeddings, lexicon))
