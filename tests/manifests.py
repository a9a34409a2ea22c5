"""The manifest of a project that is only in memory."""

from functools import partial

from archmap.lib.model.manifest import language_of
from archmap.lib.model.settings import Settings
from archmap.lib.plugins.runners.collect import collect
from archmap.lib.plugins.runners.project import Project
from archmap.lib.source.roles import manifest_of
from archmap.lib.source.scan import Listed
from archmap.tasks.reading import code_of


def project_from(texts, read=None, notes=None):
    digests = {path: str(hash(text)) for path, text in sorted(texts.items())}
    tracked = {path: digest for path, digest in digests.items() if language_of(path) and "/." not in f"/{path}"}
    read = read or texts.__getitem__
    return Project(digests, tracked, read, partial(code_of, read), notes or {})


def manifest_from(texts):
    project = project_from(texts)
    return manifest_of(Listed(project.tracked, {}, ()), Settings(), collect(project))
