"""Message brokers: Kafka, RabbitMQ, SQS, BullMQ and FastStream. What takes messages is an entry point."""

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    PYTHON,
    SCRIPT,
    Class,
    Either,
    Frame,
    Function,
    Library,
    Made,
    Rules,
    Sequence,
    Value,
    entry,
    id_of,
    items,
    name_of,
    origin,
    package_of,
    root,
    text,
)
from archmap.lib.model.facts import HOLE
from archmap.lib.model.findings import Enters, Used
from archmap.lib.plugins.decorated import marks_named
from archmap.lib.plugins.services.store_uses import (
    declare,
    first_function,
    given,
    maker,
    operations,
    owner_name,
    store_names,
    use,
)

_KAFKA = ("kafka", "aiokafka", "confluent_kafka", "kafkajs")
_RABBIT = ("pika", "aio_pika", "kombu", "amqplib", "amqp-connection-manager")
_BULL = ("bullmq", "bull")
_NEST_BULL = ("@nestjs/bullmq", "@nestjs/bull")
_NEST_PATTERNS = ("EventPattern", "MessagePattern")
_RABBIT_QUEUES = ("Queue", "declare_queue", "get_queue", "SimpleQueue")
_SQS = operations(
    write="send_message send_message_batch send_messages sendMessage sendMessageBatch SendMessageCommand "
    "SendMessageBatchCommand",
    read="receive_message receive_messages receiveMessage ReceiveMessageCommand",
)
_FASTSTREAM_KEYS = ("topic", "subject", "channel", "list", "stream", "queue")  # NATS's `queue` is only a group
rules = Rules(*_KAFKA, *_RABBIT, *_BULL)


def _consumes(at: Frame, queue: Value, technology: str, handler: Value = None) -> None:
    """With no handler, the function that asks for the messages deals with them."""
    use(at, queue, "read", "queue", technology)
    _enters(at, store_names(queue), technology, handler)


def _enters(at: Frame, queues: list[str], technology: str, handler: Value) -> None:
    """A queue without a name is known by what the same function has subscribed it to."""
    found = (note.finding for note in at.notes)
    sources = (f.store for f in found if type(f) is Used and (f.technology, f.operation) == (technology, "read"))
    names = [queue for queue in queues if queue != HOLE] or [source for source in sources if source != HOLE]
    name = ", ".join(dict.fromkeys(names)) or technology
    at.note(Enters("consumer", name, id_of(handler) or at.function, technology))


@rules.on_call("send", "send_and_wait", "produce")
def _kafka_sent(at: Frame, call: Made) -> Value:
    owner = owner_name(call)
    if origin(at, call) in _KAFKA or ("kafka" in owner and "producer" in owner):
        use(at, given(call, 0, "topic"), "write", "queue", "Kafka")
    return None


@rules.on_call("sendBatch")
def _kafka_batch(at: Frame, call: Made) -> Value:
    for batch in items(entry(call.argument(0), "topicMessages")):
        use(at, entry(batch, "topic"), "write", "queue", "Kafka")
    return None


@rules.on_call("KafkaConsumer", "AIOKafkaConsumer", "subscribe")
def _kafka_subscribed(at: Frame, call: Made) -> Value:
    topics = given(call, 0, "topics", "topic", "pattern") if name_of(call) == "subscribe" else Sequence(call.args)
    if items(topics) and origin(at, call) in _KAFKA:
        if at.language is PYTHON:
            _consumes(at, topics, "Kafka")
        else:
            use(at, topics, "read", "queue", "Kafka")
    return None


@rules.on_call("run")
def _kafka_handled(at: Frame, call: Made) -> Value:
    handler = entry(call.argument(0), "eachMessage", "eachBatch")
    if handler is not None:
        _enters(at, [], "Kafka", handler)
    return None


@rules.on_call("queue_declare", "declare_queue", "assertQueue", "Queue", "bull")
def _declared(at: Frame, call: Made) -> Value:
    package = origin(at, call)
    if package in (*_RABBIT, *_BULL) or name_of(call) in ("queue_declare", "assertQueue"):
        declare(at, call.argument(0, "queue", "name"), "queue", "BullMQ" if package in _BULL else "RabbitMQ")
    return None


@rules.on_call("basic_publish", "publish", "sendToQueue")
def _rabbit_sent(at: Frame, call: Made) -> Value:
    """The store is the exchange, or with the default one the queue."""
    package = origin(at, call)
    if name_of(call) == "publish" and package not in _RABBIT:
        return None
    exchange, key = call.argument(0, "exchange"), call.argument(1, "routing_key")
    if package in ("kombu", "aio_pika"):
        producer = maker(call.callee, "Producer") or Made(None)  # kombu's, which holds the defaults
        exchange = call.keyword("exchange") or producer.argument(1, "exchange")
        key = key or producer.argument(2, "routing_key")
        if made := maker(exchange or call.callee, "Exchange", "declare_exchange", "get_exchange"):
            exchange = made.argument(0, "name")
    use(at, exchange or key, "write", "queue", "RabbitMQ")
    return None


@rules.on_call("queue_bind", "bindQueue", "bind")
def _rabbit_bound(at: Frame, call: Made) -> Value:
    if name_of(call) != "bind":
        use(at, call.argument(1, "exchange"), "read", "queue", "RabbitMQ")
    elif package_of(call) == "aio_pika":
        exchange = call.argument(0, "exchange")
        use(at, exchange.argument(0, "name") if type(exchange) is Made else exchange, "read", "queue", "RabbitMQ")
    return None


@rules.on_call("basic_consume", "basic_get", "consume", "iterator", "Consumer")
def _rabbit_consumed(at: Frame, call: Made) -> Value:
    is_handed_in = name_of(call) == "Consumer" and call.keyword("queues") is not None  # by kombu's `ConsumerMixin`
    if not name_of(call).startswith("basic_") and not is_handed_in and origin(at, call) not in _RABBIT:
        return None
    if maker(call.callee, "Consumer"):  # kombu's, which was given its queues when it was made
        return None
    arguments = [item for value in (*call.args, *dict(call.keywords).values()) for item in items(value)]
    makers = [made for value in (call.callee, *arguments) if (made := maker(value, *_RABBIT_QUEUES))]
    queue = Sequence(tuple(made.argument(0, "name") for made in makers)) if makers else call.argument(0, "queue")
    _consumes(at, queue, "RabbitMQ", first_function(*arguments))
    return None


@rules.on_call("get", "get_nowait", "put")
def _rabbit_polled(at: Frame, call: Made) -> Value:
    queue = call.receiver
    if type(queue) is Made and name_of(queue) in _RABBIT_QUEUES and package_of(queue) in _RABBIT:
        use(at, queue.argument(0, "name"), "write" if name_of(call) == "put" else "read", "queue", "RabbitMQ")
    return None


@rules.on_call(*_SQS)
def _sqs(at: Frame, call: Made) -> Value:
    url = given(call, None, "QueueUrl")
    if named := maker(call.callee if url is None else url, "get_queue_by_name", "get_queue_url", "create_queue"):
        url = named.keyword("QueueName")
    elif url is None and package_of(call) in ("boto3", "aioboto3") and (queue := maker(call.callee, "Queue")):
        url = queue.argument(0, "url")
    if url is not None:
        name = text(url).rpartition("/")[2] if isinstance(url, str | Either) else url
        use(at, name, _SQS[name_of(call)], "queue", "SQS")
    return None


@rules.on_call("add", "addBulk", "upsertJobScheduler", "process", "Worker")
def _bull(at: Frame, call: Made) -> Value:
    if (
        at.language is not SCRIPT
        or package_of(call) not in _BULL
        or not (made := maker(call, "Queue", "bull", "Worker"))
    ):
        return None
    queue = made.argument(0)
    if name_of(call) in ("process", "Worker"):
        _consumes(at, queue, "BullMQ", first_function(*call.args))
    else:
        use(at, queue, "write", "queue", "BullMQ")
    return None


@rules.on_injection
def _injected_queue(at: Frame, marker: Value) -> Value:
    is_queue = type(marker) is Made and name_of(marker) == "InjectQueue"
    return Made(Library("bullmq.Queue", "bullmq"), marker.args) if is_queue and type(marker) is Made else None


@rules.on_class
def _processor(at: Frame, cls: Class) -> None:
    for mark in marks_named(at, cls, "Processor") if at.language is SCRIPT else ():
        if package_of(mark) in _NEST_BULL:
            for declared in api.declarations(at, cls):
                is_handler = declared.name == "process" or "Process" in map(name_of, declared.decorators)
                if is_handler and type(declared.value) is Function:
                    _consumes(at, given(mark, 0, "name"), "BullMQ", declared.value)


@rules.on_function
def _subscriber(at: Frame, function: Function) -> None:
    if {"subscriber", "publisher", *_NEST_PATTERNS}.isdisjoint(api.decorator_names(function)):
        return
    for mark in marks_named(at, function, *_NEST_PATTERNS):
        if package_of(mark) == "@nestjs/microservices":
            _consumes(at, given(mark, 0, "cmd"), "NestJS", function)
    for mark in marks_named(at, function, "subscriber", "publisher"):
        if package_of(mark) == "faststream" and name_of(mark) == "subscriber":
            _consumes(at, _faststream_queues(mark, mark.args), "FastStream", function)
        elif package_of(mark) == "faststream":
            use(at, _faststream_queues(mark, mark.args[:1]), "write", "queue", "FastStream")


@rules.on_call("publish")
def _faststream_sent(at: Frame, call: Made) -> Value:
    if package_of(call) == "faststream":
        publisher = maker(call.callee, "publisher")
        queues = _faststream_queues(publisher or call, publisher.args[:1] if publisher else call.args[1:2])
        use(at, queues, "write", "queue", "FastStream")
    return None


def _faststream_queues(call: Made, positional: tuple[Value, ...]) -> Value:
    """Kafka's subscribers take several topics; the second argument of the others is an exchange or a group."""
    is_kafka = type(base := root(call)) is Library and "Kafka" in base.name
    queues = positional[: None if is_kafka else 1] or tuple(filter(None, map(call.keyword, _FASTSTREAM_KEYS)))[:1]
    described = (maker(queue, "RabbitQueue", "PubSub", "ListSub", "StreamSub") for queue in queues)
    return Sequence(
        tuple(made.argument(0, "name") if made else one for made, one in zip(described, queues, strict=True))
    )
