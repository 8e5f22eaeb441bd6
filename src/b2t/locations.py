"""Where the workflow's own files are, in a wheel or in a checkout."""

from pathlib import Path

PACKAGE = Path(__file__).parent
WORKFLOW = PACKAGE / "packaged" if (PACKAGE / "packaged").is_dir() else PACKAGE.parents[1]
DEFAULTS = WORKFLOW / "config" / "config.yaml"

# Settings in the working folder, laid over the defaults. `b2t audit` writes this file.
LOCAL_CONFIG = "b2t.yaml"
# In the environment of a rule's process.
JOB_VARIABLE = "B2T_JOB"
