"""MongoDB's own drivers: PyMongo, Motor and the one for Node."""

from archmap.lib.evaluate.api import PYTHON, Element, Frame, Library, Made, Member, Rules, Value, links, name_of, origin
from archmap.lib.plugins.services.store_uses import declare, operations, use

_DRIVERS = ("pymongo", "motor", "flask_pymongo", "mongodb")
rules = Rules(*_DRIVERS)

_METHODS = operations(
    read="find find_one findOne aggregate distinct count_documents countDocuments estimated_document_count watch",
    create="insert_one insertOne insert_many insertMany",
    update="update_one updateOne update_many updateMany replace_one replaceOne find_one_and_update findOneAndUpdate "
    "find_one_and_replace findOneAndReplace",
    delete="delete_one deleteOne delete_many deleteMany find_one_and_delete findOneAndDelete drop",
    write="bulk_write bulkWrite",
)
_DATABASE_NAMES = ("db", "database", "mongo")


@rules.on_call(*_METHODS)
def _method(at: Frame, call: Made) -> Value:
    method, collection = name_of(call), call.receiver
    if type(call.callee) is Library:  # `current_app.db.users.find_one()`
        *_, database, last, _ = ("", "", *call.callee.name.split("."))
        collection = Member(Library(database), last)
    name: Value = None
    owner: Value = None
    if type(collection) is Made and name_of(collection) in ("collection", "get_collection"):
        name, owner = collection.argument(0, "name"), collection.receiver
    elif at.language is PYTHON and type(collection) is Element:
        name, owner = collection.key, collection.owner
    elif at.language is PYTHON and type(collection) is Member:
        name, owner = collection.name, collection.owner
    if origin(at, call) in _DRIVERS:
        is_driver = not any(type(link) is Made and name_of(link) in _METHODS for link in links(call.callee))
    else:
        is_own_method = "_" in method or type(collection) is Made or method == "find"
        is_driver = is_own_method and name_of(owner).lower().endswith(_DATABASE_NAMES)
    if is_driver:
        use(at, name, _METHODS[method], "collection", "MongoDB")
    return None


@rules.on_call("create_collection", "createCollection")
def _created(at: Frame, call: Made) -> Value:
    if origin(at, call) in _DRIVERS:
        declare(at, call.argument(0, "name"), "collection", "MongoDB")
    return None
