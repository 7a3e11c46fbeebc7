"""Limits on what is asked for. They are far above real use, and keep a stray input from taking all memory."""

#: In characters.
LONGEST_ARTICLE, LONGEST_HEADLINE, LONGEST_WORD = 10_000_000, 10_000, 10_000
#: A longer word, such as an embedded image, is one token under every encoding.
LONGEST_SPLIT_WORD = 500
MOST_CANDIDATES, MOST_INCLUDED, MOST_EXCLUDED = 64, 16, 1000
