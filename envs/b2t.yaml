# Generated from pyproject.toml by `make pins`.
# b2t itself is not listed: jobs import it from the environment that runs Snakemake.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - charset-normalizer==3.5.3
      - diffusers==0.44.0
      - duckdb==2.0.1
      - fastexcel==0.22.0
      - filelock==4.7.0
      - huggingface-hub==2.9.0
      - jinja2==3.1.6
      - matplotlib==3.11.2
      - numpy==2.4.6
      - onnxruntime==1.32.0
      - open-clip-torch==4.3.0
      - pillow==13.1.0
      - polars==2.2.0
      - pooch==1.9.0
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - ruamel-yaml==0.19.1
      - safetensors==0.8.0
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - snakemake==9.27.2
      - snakemake-executor-plugin-slurm==2.8.0
      - timm==1.1.0
      - torch==2.14.1
      - torchvision==0.29.1
      - tqdm==4.70.2
      - transformers==5.27.1
      - yake==0.7.3
