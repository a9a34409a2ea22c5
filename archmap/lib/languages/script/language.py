"""The traits of JavaScript and TypeScript, also inside a Vue or Svelte component."""

from archmap.lib.languages.language import Language
from archmap.lib.model.code import SELF

SCRIPT = Language(
    "JavaScript",
    constructor="constructor",
    receiver=SELF,
    class_name="name",
    has_exports=True,
    records_are_objects=True,
    arguments_are_optional=True,
    super_is_constructor=True,
    decorates_by_call=True,
)
