"""The heap's reserved slots. A tuple cannot collide with a variable, an attribute or a key of the project."""

# Of a container or an object
NAMES = ("names",)  # the names of its other slots; HOLE is the slot of entries whose name is unknown
ORIGINS = ("origins",)  # the YAML mappings that were copied into it
TAINTED = ("tainted",)  # set once it holds a key, a YAML path or a function, at any depth
# Of a class
BASES = ("bases",)
INSTANCES = ("instances",)
FIELD_TYPES = "annotation:"  # prefixes a field's name: the project's classes in its annotation
# Of an activation
RESULT = ("result",)
ARGUMENT = "argument:"  # prefixes a parameter's name
FROM_INSIDE = "shared:"  # prefixes a variable's name: what inner functions assign to it
# Global, owned by None
CLASSES = "classes:"  # prefixes a name: the classes that bear it
FUNCTIONS = ("functions",)  # every function defined so far
