"""Cuts a requirement into its title, its prose, and the code and logs that were pasted into it."""

from typing import NamedTuple

from archmap.lib.ask.requirement.terms import HAN
from archmap.lib.model.regexes import lazy

MOST_CHARACTERS = 50_000
_LONGEST_TITLE = 200  # a longer first line is a paragraph, and its first sentence is the title
_HALF_A_TICKET = 30  # words after the title
_PLAIN_SHARE = 0.6  # of the words of a line of prose
_SENTENCE_END = lazy(r"[.!?]\s|[。！？]")
_FORM_HINT = lazy(r"(?s)<!--.*?(?:-->|\Z)")
_FENCED = lazy(r"(?ms)^[ \t]*(```|~~~).*?(?:\1|\Z)")
_CODE_START = lazy(r"\t|    |>>>|(?:from \S+ )?import |class |def ")
_PLAIN_WORD = lazy(rf"[^\W\d_]+(?:['’-]\w+)*[,.:;?!]?|[-*]|.*[{HAN}].*")
_HOST = lazy(r"\bhttps?://[^/\s]*")
_TOKEN = lazy(rf"[{HAN}]{{1,2}}|\w+")


class Ticket(NamedTuple):
    text: str
    title: str
    prose: str
    pasted: str

    @property
    def zones(self) -> tuple[str, str, str]:
        return self.title, self.prose, self.pasted

    @property
    def length(self) -> float:
        """From 0 for one line, towards 1 for a page."""
        words = len(_TOKEN.findall(f"{self.prose} {self.pasted}"))
        return words / (words + _HALF_A_TICKET)


def read_ticket(text: str) -> Ticket:
    text = "\n".join(text.splitlines())
    text = _HOST.sub(" ", _FORM_HINT.sub("", text).strip() or text)
    title = "" if _FENCED.match(text) else text.partition("\n")[0]
    if len(title) > _LONGEST_TITLE:
        title = _SENTENCE_END.split(title, maxsplit=1)[0][:_LONGEST_TITLE]
    rest = text[len(title) :]
    prose, pasted = [], [block[0] for block in _FENCED.finditer(rest)]
    for line in _FENCED.sub("", rest).split("\n"):
        if _is_prose(line):
            prose.append(line)
        else:
            pasted.append(line)
    return Ticket(text, title, "\n".join(prose), "\n".join(pasted))


def _is_prose(line: str) -> bool:
    words = line.split()
    plain = sum(_PLAIN_WORD.fullmatch(word) is not None for word in words)
    return plain >= _PLAIN_SHARE * len(words) and not _CODE_START.match(line)
