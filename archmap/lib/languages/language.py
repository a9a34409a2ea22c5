"""What differs between languages once their code is lowered to `model.code`."""

from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Language:
    """Compared by identity. Code that is shared between languages asks for a trait, and not for a language."""

    name: str
    constructor: str = ""  # the name of the method
    receiver: str = ""  # the keyword for a method's own object; empty where that is its first parameter
    class_name: str = ""  # the attribute that gives a class's name, unless the class declares it
    catch: str = "catch"  # the keyword of an exception handler
    builtins: frozenset[str] = frozenset()  # names that a star import of a library is not taken to bring
    has_exports: bool = False  # a module offers what it exports, and a `default`; otherwise, every top-level name
    records_are_objects: bool = False  # `a.b` is `a["b"]`, and a function in a record literal is a method
    arguments_are_optional: bool = False  # one that is left out is null
    super_is_constructor: bool = False  # `super(...)` constructs the base; otherwise it gives the base's view of self
    decorates_by_call: bool = False  # `wrap(handler)` is the usual way to decorate a function
