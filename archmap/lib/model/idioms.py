"""What frameworks make of names, for the stages that judge a file without evaluating it."""

import re
from typing import NamedTuple

from archmap.lib.model.unread import UnreadFeature, UnreadPackage


class AutoImports(NamedTuple):
    """A build tool that imports the exports of some folders wherever their names are used."""

    package: str  # that a package.json declares
    folders: str  # a regular expression for those folders, from that of the package.json
    settings: str  # the start of the name of the tool's settings file
    more_folders: tuple[tuple[str, str], ...]  # where that file lists others: an object, and its key
    components: str = ""  # the name of the folders whose files are offered under their own names


class Idioms(NamedTuple):
    component_suffixes: tuple[str, ...]  # of files that draw a user interface
    unread: tuple[UnreadPackage, ...]
    unread_features: tuple[UnreadFeature, ...]
    front_end_import: re.Pattern[str]  # by code that runs in a page
    front_end_path: re.Pattern[str]
    schema_suffixes: tuple[str, ...]
    migration_functions: frozenset[str]  # a file that defines all of them is a migration
    migration_base: str  # so is one whose last class has this in its bases
    migration_path: re.Pattern[str]
    data_base: re.Pattern[str]  # in the bases of a class that only describes data, whatever methods it has
    database_client: re.Pattern[str]  # a variable's name; its `user.create` is a table's, and no procedure
    frame_packages: frozenset[str]  # libraries of data frames
    auto_imports: tuple[AutoImports, ...]
