"""Where a caption ends."""

from typing import Any

import numpy as np


def stop_tokens(tokenizer: Any, generation_config: Any) -> list[int]:
    """Every token with a full stop, and the model's own ends."""
    ends = np.hstack([tokenizer.eos_token_id, generation_config.eos_token_id])
    stops = {index for token, index in tokenizer.get_vocab().items() if "." in token}
    return sorted(stops | {int(end) for end in ends if end is not None})
