"""What differs between languages once their code is lowered to `model.code`."""

from msgspec import Struct


class Language(Struct, eq=False):
    """Compared by identity. Code that is shared between languages asks for a trait, and not for a language."""

    name: str
    is_server_only: bool = False  # no browser runs it
    # Modules
    has_exports: bool = False  # a module offers what it exports, and a `default`; otherwise, every top-level name
    has_packages: bool = False  # a folder is a module too, and its files are its members
    imports_assets: bool = False  # an import may name JSON, a style or an image
    # Names
    builtins: frozenset[str] = frozenset()  # names that a star import of a library is not taken to bring
    has_host_globals: bool = False  # a name that nothing defines or imports may be a whole library
    has_block_scope: bool = False  # a variable ends with its block; otherwise, with its function
    catch: str = "catch"  # the keyword of an exception handler
    # Functions
    arguments_are_optional: bool = False  # one that is left out is null
    evaluates_annotations: bool = False  # a declared type is a value, on which a library may act
    evaluates_defaults: bool = False  # a parameter's default is computed once, where the function is defined
    decorators_wrap: bool = False  # a decorator is given the definition, and what it returns replaces it
    decorates_by_call: bool = False  # `wrap(handler)` is the usual way to decorate a function
    # Objects
    constructor: str = ""  # the name of the method
    receiver: str = ""  # the keyword for a method's own object; empty where that is its first parameter
    class_name: str = ""  # the attribute that gives a class's name, unless the class declares it
    super_is_constructor: bool = False  # `super(...)` constructs the base; otherwise it gives the base's view of self
    fields_are_per_instance: bool = False  # a field's initial value is computed anew for each instance
    records_are_objects: bool = False  # `a.b` is `a["b"]`, and a function in a record literal is a method
    has_open_objects: bool = False  # an instance often has methods that its class does not declare
