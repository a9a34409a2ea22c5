"""Vector and object stores, whose clients either take the store's name or hand out an object that stands for it."""

from typing import NamedTuple

from archmap.lib.evaluate.api import Frame, Made, Rules, Value, calls_in, items, known_text, name_of, origin
from archmap.lib.model.schema import Field, Operation, StoreKind
from archmap.lib.plugins.orm.node_columns import camel_case
from archmap.lib.plugins.services.store_uses import declare, given, maker, operations, owner_name, use
from archmap.lib.plugins.shapes import literal_text


class Service(NamedTuple):
    technology: str
    kind: StoreKind
    packages: tuple[str, ...]
    methods: dict[str, Operation]  # in Python's spelling; "create" makes the store itself
    name_keys: tuple[str, ...]  # of the argument that names the store, when it is not the first
    handles: tuple[str, ...] = ()  # calls that take the name, and on whose result the methods are called


_SERVICES = (
    Service(
        "Qdrant", "vector", ("qdrant_client", "@qdrant/js-client-rest", "@qdrant/qdrant-js"),
        operations(
            create="create_collection recreate_collection",
            read="search search_batch search_groups query query_points query_batch_points scroll retrieve recommend "
            "count get_collection",
            write="upsert upload_points upload_collection add",
            update="set_payload overwrite_payload update_vectors delete_payload",
            delete="delete delete_collection",
        ),
        ("collection_name",),
    ),
    Service(
        "Milvus", "vector", ("pymilvus", "@zilliz/milvus2-sdk-node"),
        operations(
            create="create_collection", read="search hybrid_search search_iterator query query_iterator get",
            write="insert upsert", delete="delete drop drop_collection",
        ),
        ("collection_name", "name"), ("Collection",),
    ),
    Service(
        "Chroma", "vector", ("chromadb",),
        operations(
            create="create_collection get_or_create_collection", read="query search get peek count", write="add upsert",
            update="update", delete="delete delete_collection",
        ),
        ("name",),
        ("get_collection", "create_collection", "get_or_create_collection", "getCollection", "createCollection",
         "getOrCreateCollection", "Collection"),
    ),
    Service(
        "Pinecone", "vector", ("pinecone", "@pinecone-database/pinecone"),
        operations(
            create="create_index create_index_for_model", read="query query_namespaces search search_records fetch",
            write="upsert upsert_records upsert_from_dataframe", update="update", delete="delete delete_index",
        ),
        ("name",), ("Index", "IndexAsyncio", "index"),
    ),
    Service(
        "FAISS", "vector", ("faiss", "faiss-node"),
        operations(read="search range_search read_index", write="add add_with_ids write_index", delete="remove_ids"),
        (), ("read_index",),
    ),
    Service(
        "S3", "object",
        ("boto3", "aioboto3", "aiobotocore", "botocore", "mypy_boto3_s3", "aws-sdk", "@aws-sdk/client-s3"),
        operations(
            create="create_bucket",
            read="get_object head_object list_objects list_objects_v2 download_file download_fileobj get all filter "
            "paginate GetObjectCommand HeadObjectCommand ListObjectsCommand ListObjectsV2Command",
            write="put_object upload_file upload_fileobj copy_object create_multipart_upload upload put "
            "PutObjectCommand CopyObjectCommand CreateMultipartUploadCommand",
            delete="delete_object delete_objects delete DeleteObjectCommand DeleteObjectsCommand",
        ),
        ("Bucket", "bucket_name"), ("Bucket", "Object"),
    ),
    Service(
        "MinIO", "object", ("minio",),
        operations(
            create="make_bucket",
            read="get_object fget_object fGetObject stat_object list_objects presigned_get_object",
            write="put_object fput_object fPutObject copy_object presigned_put_object",
            delete="remove_object remove_objects",
        ),
        ("bucket_name",),
    ),
    Service(
        "Google Cloud Storage", "object", ("google", "@google-cloud/storage"),
        operations(
            create="create_bucket",
            read="download_as_bytes download_as_text download_as_string download_to_file download_to_filename "
            "list_blobs get_blob download get_files create_read_stream",
            write="upload_from_string upload_from_file upload_from_filename upload save create_write_stream",
            delete="delete delete_blob",
        ),
        ("bucket_name", "bucket_or_name"), ("bucket", "get_bucket", "Bucket"),
    ),
)  # fmt: skip
_BY_PACKAGE = {package: service for service in _SERVICES for package in service.packages}
_NAME_SECOND = ("upload_file", "upload_fileobj", "write_index")
_METHODS = {
    spelling: method
    for service in _SERVICES
    for method in service.methods
    for spelling in (method, camel_case(method))
    if spelling == method or "_" in method
}
rules = Rules("qdrant_client", "pymilvus", "chromadb", "minio")


@rules.on_call(*_METHODS)
def _method(at: Frame, call: Made) -> Value:
    method = _METHODS[name_of(call)]
    service = _BY_PACKAGE.get(origin(at, call)) or _suggested(call, method)
    if service is None or method not in service.methods or _is_on_answer(call, service):
        return None
    if handle := maker(call.callee, *service.handles):
        outer = maker(handle.callee, *service.handles)  # `Bucket(name).Object(key)`
        name = given(outer or handle, 0, *service.name_keys)
    elif service.kind == "object" and "_" not in method and given(call, None, *service.name_keys) is None:
        return None  # `get` or `delete` of another of that cloud's services
    else:
        is_nameless = service.technology == "FAISS" and not method.endswith("_index")
        name = None if is_nameless else given(call, int(method in _NAME_SECOND), *service.name_keys)
    if service.methods[method] == "create":
        declare(at, name, service.kind, service.technology, _fields(call))
    else:
        use(at, name, service.methods[method], service.kind, service.technology)
    return None


@rules.on_call("Collection")
def _milvus_collection(at: Frame, call: Made) -> Value:
    if call.argument(1, "schema") is not None and origin(at, call) == "pymilvus":
        declare(at, call.argument(0, "name"), "vector", "Milvus", _fields(call))
    return None


def _suggested(call: Made, method: str) -> Service | None:
    """For a client of unknown origin, by its name or by S3's own way to name a bucket."""
    owner = owner_name(call).removesuffix("client").strip("_")
    if "_" in method and call.keyword("Bucket") is not None:
        owner = "s3"
    return next((service for service in _SERVICES if service.technology.lower() == owner), None) if owner else None


def _is_on_answer(call: Made, service: Service) -> bool:
    """As in `client.get_object(...).get("Body")`."""
    earlier = (name_of(link) for link in calls_in(call.callee))
    return any(
        _METHODS.get(name) in service.methods for name in earlier if name not in (*service.handles, "filter", "all")
    )


def _fields(call: Made) -> tuple[Field, ...]:
    """Qdrant's vector, or the fields of a Milvus schema."""
    layout = call.argument(1, "vectors_config", "schema")
    if type(layout) is not Made:
        return ()
    if name_of(layout) == "VectorParams":
        return (Field("vector", "", _limits(layout)),)
    declared = (field for field in items(layout.argument(0, "fields")) if type(field) is Made)
    return tuple(
        Field(name, name_of(field.argument(1, "dtype")), _limits(field))
        for field in declared
        if (name := known_text(field.argument(0, "name")))
    )


def _limits(field: Made) -> tuple[str, ...]:
    sizes = ((key, literal_text(field.keyword(key))) for key in ("size", "dim", "max_length"))
    key = ("primary key",) if field.keyword("is_primary") is True else ()
    return (*key, *(f"{name.replace('_', ' ')} {size}" for name, size in sizes if size))
