"""Renders a Markdown page from a Jinja2 template.

A template's own text is Markdown. Every `{{ value }}` is escaped unless it is `Markdown`, which macros, diagrams and
these give:

    _("Text with {name}", name=value)     _.count(n, "{n} file", "{n} files")     value|code     values|join(", ")
    source(file, line, label)             link(label, page, fragment)
"""

import sys
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from jinja2 import __version__ as jinja_version
from jinja2.bccache import Bucket
from jinja2.runtime import Context

from archmap import __version__
from archmap.lib.model.resources import TEMPLATES
from archmap.lib.render.language import Translator
from archmap.lib.render.markdown import Markdown, code, finished, joined, link, source_link, text


def render(template: str, _: Translator, to_project: str, /, **values: object) -> str:
    """`template` is a path in templates/, and `to_project` the way from the page's folder to the project, as `..`."""
    shared = {
        "_": _MarkdownTranslator(_),
        "source": partial(source_link, to_project),
        "colon": Markdown(_("{label}:", label="")),
    }
    return finished(_environment().get_template(template).render(shared | values))


class _MarkdownTranslator:
    """ArchMap's own sentences are Markdown; the values put into them are escaped."""

    def __init__(self, translate: Translator) -> None:
        self._translate = translate
        self._plain = cache(lambda sentence: Markdown(translate(sentence)))
        self.number = translate.number

    def __call__(self, sentence: str, /, **values: object) -> Markdown:
        if not values:
            return self._plain(sentence)
        return Markdown(self._translate(sentence, **{name: text(value) for name, value in values.items()}))

    def count(self, number: int, one: str, many: str) -> Markdown:
        return Markdown(self._translate.count(number, one, many))


class _PlainContext(Context):
    def call(
        self, function: Any, /, *arguments: Any, _loop_vars: Any = None, _block_vars: Any = None, **named: Any
    ) -> Any:
        """Jinja asks of each function whether it wants the context. None does, and asking is a tenth of a report."""
        return function(*arguments, **named)


class _MarkdownEnvironment(Environment):
    context_class = _PlainContext
    concat = staticmethod(lambda parts: Markdown("".join(parts)))  # a macro's result


class _CompiledTemplates(FileSystemBytecodeCache):
    """Kept beside the templates, as Python keeps its own, and never in a project, whose files must not be run."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError, EOFError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        if not sys.dont_write_bytecode:
            with suppress(OSError):
                Path(self.directory).mkdir(exist_ok=True)
                super().dump_bytecode(bucket)


@cache
def _environment() -> Environment:
    environment = _MarkdownEnvironment(
        loader=FileSystemLoader(TEMPLATES),
        bytecode_cache=_CompiledTemplates(str(TEMPLATES / "__pycache__"), f"%s.{__version__}.{jinja_version}"),
        finalize=text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,  # folding constants costs more than it saves, since a run renders each template once
    )
    environment.filters |= {"code": code, "join": joined}
    environment.globals["link"] = link
    return environment
