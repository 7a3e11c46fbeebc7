"""From text to pieces, factors and features, and back. Nothing here imports torch."""
