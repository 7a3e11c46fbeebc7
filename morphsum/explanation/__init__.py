"""Shows where each word of a headline came from, as HTML with no script and no outside file."""

from morphsum.explanation.rendering import fragment, page

__all__ = ["fragment", "page"]
