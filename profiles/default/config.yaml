# One machine. Snakemake loads this profile by itself.
resources:
  gpu: 1 # Model jobs take turns, on a CPU too: each already uses every core.
scheduler: greedy # The default solver starts a process for every decision.
rerun-incomplete: true # Whatever a killed job finished is in the store.
cores: all
