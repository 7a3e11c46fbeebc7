"""From articles to finished headlines."""
