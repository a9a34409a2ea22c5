"""The values that tasks of several stages read. Each is one file in .cache/, and so can be a file dependency."""

from archmap.lib.model.facts import PackedFacts
from archmap.lib.model.imports import ImportGraph
from archmap.lib.model.index import Index, Step
from archmap.lib.model.manifest import Manifest
from archmap.lib.model.unread import OtherSource
from archmap.lib.source.scan import Listed, Survey
from archmap.lib.store.cache import Cached
from archmap.lib.store.table import Table

SURVEY = Cached("survey", Survey)
LISTED = Cached("listed", Listed)
MANIFEST = Cached("manifest", Manifest)
OTHER_SOURCES = Cached("other_sources", dict[str, OtherSource])
FACTS = Table("facts", PackedFacts)
IMPORTS = Cached("imports", ImportGraph)
INDEX = Cached("index", Index)
FLOWS = Cached("flows", dict[str, tuple[Step, ...]])
