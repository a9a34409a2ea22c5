"""The values that tasks of several stages read. Each is one file in .cache/, and so can be a file dependency."""

from archmap.lib.model.facts import PackedFacts
from archmap.lib.model.imports import ImportGraph
from archmap.lib.model.index import Index, Step
from archmap.lib.model.manifest import Manifest
from archmap.lib.model.unread import OtherSource
from archmap.lib.source.scan import Listed, Stamp
from archmap.lib.store.cache import Cached

STAMPS = Cached("stamps", dict[str, Stamp])
LISTED = Cached("listed", Listed)
MANIFEST = Cached("manifest", Manifest)
OTHER_SOURCES = Cached("other_sources", dict[str, OtherSource])
FACTS = Cached("facts", dict[str, PackedFacts])
IMPORTS = Cached("imports", ImportGraph)
INDEX = Cached("index", Index)
FLOWS = Cached("flows", dict[str, tuple[Step, ...]])
