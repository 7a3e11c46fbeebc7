"""Measures morphology on the alphabetic words of a treebank, lower-cased and without compound marks.

python benchmarks/morphology.py LANGUAGE TEST_TREEBANK

LANGUAGE is a name, or a folder made by `morphsum new-language`.

- Lemma accuracy: the share of words for which `analyse` finds the treebank's lemma.
- Inflection accuracy: the share of words that `inflect(*analysis)` gives back. It suits any tagset.
- For a learned language, whose tags are the treebank's, also the share of words that `inflect` makes from the
  treebank's lemma and features.

The first two are given with multiword tokens whole, as morphsum reads text, and split into their parts.
"""

import sys
from pathlib import Path

import morphsum
from morphsum.languages import Language
from morphsum.languages.learned import LearnedLanguage
from morphsum.languages.learned.learning import measure
from morphsum.languages.learned.treebank import Token, read_treebank


def accuracy(language: Language, sentences: list[list[Token]]) -> str:
    pairs = [
        (token, analysis)
        for sentence in sentences
        for token, analysis in zip(sentence, language.analyse([t.form for t in sentence]), strict=True)
        if token.lemma and token.form.isalpha()
    ]
    lemmas = sum(language.fold(lemma) == token.lemma for token, (lemma, _) in pairs)
    forms = sum(language.fold(language.inflect(*analysis) or "") == token.form for token, analysis in pairs)
    return f"{len(pairs):,}, lemma accuracy {lemmas / len(pairs):.2%}, inflection {forms / len(pairs):.2%}"


def main(name: str, treebank: str) -> None:
    language = morphsum.language(name)
    sentences = read_treebank(Path(treebank), language)
    split = [[part for token in sentence for part in token.parts or [token]] for sentence in sentences]
    print("Surface words:", accuracy(language, sentences))
    print("Syntactic words:", accuracy(language, split))
    if isinstance(language, LearnedLanguage):
        print("With inflection from the treebank's lemma and features:")
        print(measure(language.morphology, (token for sentence in sentences for token in sentence)))


if __name__ == "__main__":
    main(*sys.argv[1:])
