"""Counts the texts that an encoding does not give back exactly, and the words that `lemma` cannot analyse.

python benchmarks/round_trip.py CORPUS LANGUAGE
"""

import sys

import morphsum
from morphsum.data import read_pairs
from morphsum.errors import PluginError


def main(corpus: str, language: str) -> None:
    texts = [text for pair in read_pairs(corpus) for text in pair]
    for name in (plugin.name for plugin in morphsum.plugins() if plugin.kind == "encoding"):
        try:
            prep = morphsum.preprocessor(language, name).fit(texts)
        except PluginError:
            continue
        encoded = [prep.encode(text) for text in texts]
        changed = sum(prep.decode(e) != prep.normalize(text) for e, text in zip(encoded, texts, strict=True))
        pieces = sum(map(len, encoded)) / sum(len(e.words) for e in encoded)
        print(f"{name:10}{changed} of {len(texts)} texts changed, {pieces:.2f} pieces for each word")
        if name == "lemma":
            pairs = (pair for e in encoded for pair in zip(e.words, e.factors["grammemes"], strict=True))
            tags = [tag for word, tag in pairs if word[0].isalpha()]
            print(f"{'':10}{tags.count('') / len(tags):.2%} of words keep their surface form")


if __name__ == "__main__":
    main(*sys.argv[1:])
