"""What frameworks make of names, for the stages that judge a file without evaluating it."""

import re
from typing import NamedTuple


class Idioms(NamedTuple):
    component_suffixes: tuple[str, ...]  # of files that draw a user interface
    schema_suffixes: tuple[str, ...]
    migration_functions: frozenset[str]  # a file that defines all of them is a migration
    migration_base: str  # so is one whose last class has this in its bases
    migration_path: re.Pattern[str]
    data_base: re.Pattern[str]  # in the bases of a class that only describes data, whatever methods it has
