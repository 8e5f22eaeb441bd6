"""Text-to-image models: loading, sampling, the SD score, and the demo's tiny model."""
