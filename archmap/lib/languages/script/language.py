"""The traits of JavaScript and TypeScript, also inside a Vue or Svelte component."""

from archmap.lib.languages.language import Language
from archmap.lib.model.code import SELF

SCRIPT = Language(
    "JavaScript",
    has_exports=True,
    imports_assets=True,
    has_host_globals=True,
    has_block_scope=True,
    arguments_are_optional=True,
    decorates_by_call=True,
    constructor="constructor",
    receiver=SELF,
    class_name="name",
    super_is_constructor=True,
    fields_are_per_instance=True,
    records_are_objects=True,
    has_open_objects=True,
)
