"""Text as numbers. Imports no torch.

`file_reader`, `corpora` and `passages` supply a text, `vocabulary` turns it into ids, and `windows`
into batches. `kneser_ney` is the n-gram baseline, and `highlighting` labels lines of Python.
"""

from rnnlib.text.corpora import ALPHABET, Corpus, load_corpus, python_reference
from rnnlib.text.file_reader import EncodingGuess, TextError, read_text
from rnnlib.text.kneser_ney import KneserNey
from rnnlib.text.passages import FERRY, NEST_BOXES, PARROT, PARROT_RETOLD
from rnnlib.text.vocabulary import Vocabulary, one_hot
from rnnlib.text.windows import make_windows, random_windows

__all__ = [
    "ALPHABET",
    "FERRY",
    "NEST_BOXES",
    "PARROT",
    "PARROT_RETOLD",
    "Corpus",
    "EncodingGuess",
    "KneserNey",
    "TextError",
    "Vocabulary",
    "load_corpus",
    "make_windows",
    "one_hot",
    "python_reference",
    "random_windows",
    "read_text",
]
