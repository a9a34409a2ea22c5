"""The values that tasks of several stages read. Each is one file in .cache/, and so can be a file dependency."""

from archmap.lib.model.facts import PackedFacts
from archmap.lib.model.imports import ImportGraph
from archmap.lib.model.index import FileFlows, FlowsByFile, Index
from archmap.lib.model.manifest import Manifest
from archmap.lib.model.unread import OtherSource
from archmap.lib.source.scan import Listed, Survey
from archmap.lib.store.cache import Cached
from archmap.lib.store.folder import OutputFolder
from archmap.lib.store.table import Table


class _Flows:
    table = Table("flows", FileFlows)
    file = table.file

    def read(self, folder: OutputFolder) -> FlowsByFile | None:
        rows = self.table.read(folder)
        return None if rows is None else FlowsByFile(rows)


SURVEY = Cached("survey", Survey)
LISTED = Cached("listed", Listed)
MANIFEST = Cached("manifest", Manifest)
OTHER_SOURCES = Cached("other_sources", dict[str, OtherSource])
FACTS = Table("facts", PackedFacts)
IMPORTS = Cached("imports", ImportGraph)
INDEX = Cached("index", Index)
FLOWS = _Flows()
