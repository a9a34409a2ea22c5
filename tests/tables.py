"""Short views of the stores in a map."""


def columns(store):
    return [field["name"] for field in store["fields"]]


def column(store, name):
    (field,) = (field for field in store["fields"] if field["name"] == name)
    return [field["type"], *field["constraints"]]


def relations(store):
    return {relation["name"]: f"{relation['kind']} {relation['target']}" for relation in store["relations"]}


def uses(stores):
    """By function: "create orders, read users"."""
    found = {}
    for name, store in stores.items():
        for use in store["uses"]:
            found.setdefault(use["function"].partition("::")[2], set()).add(f"{use['operation']} {name}")
    return {function: ", ".join(sorted(done)) for function, done in found.items()}
