# snakemake --workflow-profile slurm TARGET
# Add your cluster's slurm_account and slurm_partition under default-resources.
# Rules that run a network ask for one GPU and their own memory. Set `shards` to use several.
executor: slurm
jobs: 32
max-threads: 8 # Per job: a GPU needs these only to decode images.
retries: 2 # A retry resumes from the store.
rerun-incomplete: true
latency-wait: 60
default-resources:
  mem_mb: 4000
  runtime: 240
