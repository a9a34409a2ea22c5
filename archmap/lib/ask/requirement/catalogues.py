"""What a project's own translation catalogues say that a French or Chinese word means."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from archmap.lib.ask.requirement.glossary import Meanings, french_stem, stop_words
from archmap.lib.ask.requirement.terms import character_pairs, is_han, stem, words
from archmap.lib.model.manifest import ReadText
from archmap.lib.model.regexes import lazy

# The language is a folder's name, or the end of the file's.
_LANGUAGE = lazy(r"(?i)(?:^|(?<=[/._-]))(en|fr|zh)(?:[_-][a-z]{2,4})?(?=/|\.(?:po|json|[cm]?[jt]s|ya?ml)$)")
_GETTEXT = lazy(r'(?m)^msgid ((?:".*"\s+)+)(?:msgid_plural (?:".*"\s+)+)?msgstr(?:\[0\])? ((?:".*"\s*)+)')
_KEYED = lazy(r"""(?<![\w-])([\w-]+)["']?[ \t]*:\s*(?:(["'`])((?:\\.|(?!\2)[^\\\n])*)\2|([^\s"'`{\[][^\n:]*)$)""", re.M)
_ESCAPE = lazy(r"\\u([0-9a-fA-F]{4})|\\.|%\(\w+\)\w|\{[^{}]*\}")  # placeholders read the same in every language
_LONGEST_MESSAGE = 200
_SHORT_MESSAGE = 2  # terms
_LEAST_AGREEMENT = 0.35
_NEAR_THE_BEST = 0.65


def is_catalogue(path: str) -> bool:
    return _LANGUAGE.search(path) is not None


class Catalogues:
    """Pairs the words that keep turning up in the two languages' forms of the same messages."""

    def __init__(self, language: str, paths: Iterable[str], read: ReadText) -> None:
        self._english_of: dict[str, list[set[str]]] = {}
        self._uses: Counter[str] = Counter()
        for foreign, english in dict.fromkeys(_messages(language, paths, read)):
            if len(foreign) <= _LONGEST_MESSAGE:
                terms = {
                    stem(word) for word in words(_plain(english)) if word.isascii() and word not in stop_words("en")
                }
                self._uses.update(terms)
                for key in {key for word in words(_plain(foreign)) for key in _keys(word)}:
                    self._english_of.setdefault(key, []).append(terms)

    def meanings(self, word: str) -> Meanings:
        """The terms that agree best with the word, by Dice's coefficient. A Chinese word is a pair of characters."""
        messages = self._english_of.get(_keys(word)[0], [])
        if len(messages) == 1 and len(messages[0]) > _SHORT_MESSAGE:
            return {}  # one sentence does not show which of its words is meant
        together = Counter(term for terms in messages for term in terms)
        agreement = {term: 2 * count / (len(messages) + self._uses[term]) for term, count in together.items()}
        least = max(_LEAST_AGREEMENT, _NEAR_THE_BEST * max(agreement.values(), default=0))
        best = {term: agreement[term] for term in sorted(agreement) if agreement[term] >= least}
        return best if len(best) <= _SHORT_MESSAGE else {}


def _keys(word: str) -> list[str]:
    return character_pairs(word) if is_han(word) else [french_stem(word)]


def _messages(language: str, paths: Iterable[str], read: ReadText) -> Iterator[tuple[str, str]]:
    """Each message, with its English form or else its key."""
    found = [(path, match[1].lower()) for path in paths for match in list(_LANGUAGE.finditer(path))[-1:]]
    in_english = {_LANGUAGE.sub("", path): path for path, named in found if named == "en"}
    for path in (path for path, named in found if named == language):
        if path.lower().endswith(".po"):
            pairs = _GETTEXT.findall(read(path))
            yield from ((_joined(foreign), _joined(english)) for english, foreign in pairs if english.strip('"\n'))
        else:
            twin = in_english.get(_LANGUAGE.sub("", path))
            english = _by_key(read(twin)) if twin else {}
            for place, text in _by_key(read(path)).items():
                if text != english.get(place):
                    yield text, english.get(place, place[0])


def _by_key(text: str) -> dict[tuple[str, int], str]:
    """The messages of a JSON, JS or YAML object. Keys repeat across its sections, so each use is numbered."""
    uses: Counter[str] = Counter()
    messages = {}
    for key, _, quoted, bare in _KEYED.findall(text):
        uses[key] += 1
        messages[key, uses[key]] = quoted or bare
    return messages


def _joined(quoted_lines: str) -> str:
    return "".join(line.strip()[1:-1] for line in quoted_lines.splitlines())


def _plain(message: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", message)
