"""Message brokers: Kafka, RabbitMQ, SQS and BullMQ. What takes messages is an entry point."""

from archmap.lib.link.evaluate import classes, functions
from archmap.lib.link.evaluate.classes import origin
from archmap.lib.link.evaluate.frame import Frame
from archmap.lib.link.evaluate.rules import Rules
from archmap.lib.link.evaluate.values import (
    Class,
    Function,
    Library,
    Made,
    Sequence,
    Value,
    entry,
    items,
    name_of,
    package_of,
    text,
)
from archmap.lib.link.findings import Enters, Used
from archmap.lib.link.frameworks.decorated import marks_named
from archmap.lib.link.frameworks.store_uses import (
    declare,
    first_function,
    given,
    maker,
    owner_name,
    store_names,
    use,
)
from archmap.lib.model.facts import HOLE

_KAFKA = ("kafka", "aiokafka", "confluent_kafka", "kafkajs")
_RABBIT = ("pika", "aio_pika", "kombu", "amqplib", "amqp-connection-manager")
_BULL = ("bullmq", "bull")
_NEST_BULL = ("@nestjs/bullmq", "@nestjs/bull")
_SUBSCRIBERS = {
    "subscriber": "faststream",
    "EventPattern": "@nestjs/microservices",
    "MessagePattern": "@nestjs/microservices",
}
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
    at.note(Enters("consumer", name, handler.id if type(handler) is Function else at.function, technology))


@rules.on_call("send", "send_and_wait", "produce")
def _kafka_sent(at: Frame, call: Made) -> Value:
    owner = owner_name(call)
    if origin(at, call) in _KAFKA or ("kafka" in owner and "producer" in owner):
        use(at, given(call, 0, "topic"), "write", "queue", "Kafka")
    return None


@rules.on_call("KafkaConsumer", "AIOKafkaConsumer", "subscribe")
def _kafka_subscribed(at: Frame, call: Made) -> Value:
    topics = given(call, 0, "topics", "topic", "pattern") if name_of(call) == "subscribe" else Sequence(call.args)
    if items(topics) and origin(at, call) in _KAFKA:
        if at.is_python:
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
        exchange = call.keyword("exchange")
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
    if not name_of(call).startswith("basic_") and origin(at, call) not in _RABBIT:
        return None
    arguments = [item for value in (*call.args, *dict(call.keywords).values()) for item in items(value)]
    makers = [
        made for value in (call.callee, *arguments) if (made := maker(value, "Queue", "declare_queue", "get_queue"))
    ]
    queue = Sequence(tuple(made.argument(0, "name") for made in makers)) if makers else call.argument(0, "queue")
    _consumes(at, queue, "RabbitMQ", first_function(*arguments))
    return None


@rules.on_call("send_message", "send_message_batch", "SendMessageCommand", "receive_message", "ReceiveMessageCommand")
def _sqs(at: Frame, call: Made) -> Value:
    if (url := given(call, None, "QueueUrl")) is not None:
        queue = text(url).rpartition("/")[2] if type(url) is str else url
        use(at, queue, "write" if name_of(call).lower().startswith("send") else "read", "queue", "SQS")
    return None


@rules.on_call("add", "addBulk", "upsertJobScheduler", "process", "Worker")
def _bull(at: Frame, call: Made) -> Value:
    if at.is_python or package_of(call) not in _BULL or not (made := maker(call, "Queue", "bull", "Worker")):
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
    for mark in marks_named(at, cls, "Processor") if not at.is_python else ():
        if package_of(mark) in _NEST_BULL:
            for declared in classes.declarations(at, cls):
                is_handler = declared.name == "process" or "Process" in map(name_of, declared.decorators)
                if is_handler and type(declared.value) is Function:
                    _consumes(at, given(mark, 0, "name"), "BullMQ", declared.value)


@rules.on_function
def _subscriber(at: Frame, function: Function) -> None:
    if not _SUBSCRIBERS.keys().isdisjoint(functions.decorator_names(function)):
        for mark in marks_named(at, function, *_SUBSCRIBERS):
            if _SUBSCRIBERS[name_of(mark)] == package_of(mark):
                technology = "FastStream" if at.is_python else "NestJS"
                _consumes(at, given(mark, 0, "cmd", "queue", "channel"), technology, function)
