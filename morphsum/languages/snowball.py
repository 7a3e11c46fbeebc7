"""Every language that has a Snowball stemmer."""

from morphsum.languages.base import Language

ALGORITHMS = {
    "ar": "arabic",
    "ca": "catalan",
    "cs": "czech",
    "da": "danish",
    "de": "german",
    "el": "greek",
    "eo": "esperanto",
    "es": "spanish",
    "et": "estonian",
    "eu": "basque",
    "fa": "persian",
    "fi": "finnish",
    "fr": "french",
    "ga": "irish",
    "hi": "hindi",
    "hu": "hungarian",
    "hy": "armenian",
    "id": "indonesian",
    "it": "italian",
    "lt": "lithuanian",
    "ne": "nepali",
    "nl": "dutch",
    "no": "norwegian",
    "pl": "polish",
    "pt": "portuguese",
    "ro": "romanian",
    "sr": "serbian",
    "st": "sesotho",
    "sv": "swedish",
    "ta": "tamil",
    "uk": "ukrainian",
    "yi": "yiddish",
}


class SnowballLanguage(Language):
    """The generic rules, with a Snowball stemmer.

    A plugin of the same name takes its place. If that is a subclass which splits and stems alike, the models
    trained before it was installed go on working.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.snowball = self.snowball or ALGORITHMS.get(name)
