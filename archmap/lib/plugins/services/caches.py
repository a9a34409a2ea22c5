"""Redis and other caches. A store is a key's pattern, such as `cart:{}`."""

from archmap.lib.evaluate.api import (
    SCRIPT,
    Frame,
    Library,
    Made,
    Mapping,
    Rules,
    Sequence,
    Value,
    entry,
    links,
    name_of,
    origin,
    root,
    text,
)
from archmap.lib.model.facts import HOLE
from archmap.lib.model.schema import Operation
from archmap.lib.plugins.services.store_uses import maker, operations, owner_name, setting_name, use

_REDIS = (
    "redis", "aioredis", "ioredis", "valkey", "iovalkey", "django_redis", "flask_redis", "@upstash/redis",
    "upstash_redis", "@redis/client", "@vercel/kv",
)  # fmt: skip
_OTHERS = {
    "flask_caching": "Flask-Caching",
    "aiocache": "aiocache",
    "pymemcache": "Memcached",
    "diskcache": "DiskCache",
    "cache-manager": "cache-manager",
    "@nestjs/cache-manager": "cache-manager",
    "node-cache": "node-cache",
}
rules = Rules(*_REDIS)


def _both_spellings(commands: dict[str, Operation]) -> dict[str, Operation]:
    return commands | {name.lower(): operation for name, operation in commands.items()}


# No other library has these, so they count whatever they are called on.
_OWN_COMMANDS = _both_spellings(
    operations(
        read="hGet hmGet hGetAll hKeys hVals hLen hExists hScan hscan_iter lRange lLen lIndex sMembers sIsMember "
        "sCard sRandMember sScan zRange zRevRange zRangeByScore zRevRangeByScore zRangeWithScores zScore zRank "
        "zRevRank zCard zCount pfCount lPop rPop blPop brPop sPop zPopMin zPopMax getEx",
        write="setEx pSetEx setNX hSet hmSet hSetNX lPush rPush sAdd zAdd pfAdd setBit",
        update="incrBy incrByFloat decrBy hIncrBy hIncrByFloat zIncrBy lSet lTrim pExpire expireAt",
        delete="hDel sRem lRem zRem zRemRangeByScore zRemRangeByRank getDel",
    )
)
_COMMANDS = _OWN_COMMANDS | _both_spellings(
    operations(
        read="get mGet exists ttl keys scan_iter get_many multi_get has_key has aget aget_many",
        write="set mSet getSet lock add set_many get_or_set aset aadd aget_or_set aset_many",
        update="incr increment decr expire persist touch aincr atouch",
        delete="delete del unlink delete_many delete_pattern adelete adelete_many",
    )
)
_MESSAGES = _both_spellings(
    operations(write="publish xAdd", read="subscribe pSubscribe xRead xReadGroup xRange xRevRange")
)
# Every argument of these is a key.
_MANY_KEYS = {"Redis": ("delete", "del", "unlink", "exists", "mget"), "Flask-Caching": ("get_many", "delete_many")}
_LIFETIME_SECOND = {"setex": "s", "psetex": "ms", "expire": "s", "pexpire": "ms", "touch": "s"}
_SECONDS = {"days": 86400, "seconds": 1, "minutes": 60, "hours": 3600, "weeks": 604800}
_LIFETIME_OPTIONS = {"ex": "s", "px": "ms", "timeout": "s", "ttl": "s", "expire": "s"}


@rules.on_call(*_COMMANDS)
def _command(at: Frame, call: Made) -> Value:
    technology = _technology(at, call)
    if not technology or not (call.args or call.keywords):
        return None
    method = name_of(call)
    keys = call.argument(0, "name", "key", "keys", "match", "pattern")
    if len(call.args) > 1 and method in _MANY_KEYS.get(technology, ()):
        keys = Sequence(call.args)
    use(at, _keys(keys), _COMMANDS[method], "cache", technology, _expiry(call, technology))
    return None


@rules.on_call(*_MESSAGES)
def _message(at: Frame, call: Made) -> Value:
    if _technology(at, call) == "Redis":
        method = name_of(call).lower()
        names = call.argument(2 if method == "xreadgroup" else 0, "channel", "name", "streams")
        if method.startswith("xread") and at.language is SCRIPT:  # `{key, id}`, or what follows the word STREAMS
            after = (name for word, name in zip(call.args, call.args[1:], strict=False) if word == "STREAMS")
            names = next(after, entry(names, "key"))
        use(at, _keys(names), _MESSAGES[name_of(call)], "queue", "Redis")
    return None


def _keys(value: Value) -> Value:
    return Sequence(tuple(value.entries)) if type(value) is Mapping else value


def _technology(at: Frame, call: Made) -> str:
    package, base = origin(at, call), root(call)
    is_django = package == "django" and type(base) is Library and base.name.startswith("django.core.cache.")
    technology = "Django cache" if is_django else "Redis" if package in _REDIS else _OTHERS.get(package, "")
    if not technology:
        owner = owner_name(call)
        is_named = owner.removesuffix("client").removesuffix("conn").rstrip("_").endswith("redis")
        return "Redis" if is_named or (owner and name_of(call) in _OWN_COMMANDS) else ""
    is_answer = any(type(link) is Made and name_of(link) in _COMMANDS for link in links(call.callee))
    is_chained = maker(call, "pipeline", "multi") and not maker(call, "execute", "exec")
    return technology if is_chained or not is_answer else ""


def _expiry(call: Made, technology: str) -> str:
    method = name_of(call).lower()
    options = dict(call.keywords)
    for argument, following in zip(call.args[2:], (*call.args[3:], None), strict=False):
        if type(argument) is Mapping:
            options |= argument.entries
        elif argument in ("EX", "PX", "ex", "px"):
            options[str(argument)] = following
    lifetimes = [(value, _LIFETIME_OPTIONS.get(name.lower())) for name, value in options.items()]
    if method in _LIFETIME_SECOND:
        lifetimes.append((call.argument(1, "time"), _LIFETIME_SECOND[method]))
    elif len(call.args) == 3 and type(call.args[2]) is not Mapping:
        is_set = method in ("set", "add", "aset", "get_or_set") and call.args[2] not in ("NX", "XX", "KEEPTTL")
        lifetimes.append((call.args[2], "" if not is_set else "ms" if technology == "cache-manager" else "s"))
    for value, unit in lifetimes if _COMMANDS[name_of(call)] != "read" else ():
        if unit and value is not None:
            return _duration(value, unit)
    return ""


def _duration(value: Value, unit: str) -> str:
    delta = maker(value, "timedelta")
    if delta is None:
        return f"{setting_name(value) or text(value)} {unit}"
    amounts = (*zip(("days", "seconds"), delta.args, strict=False), *delta.keywords)
    known = [_SECONDS[name] * amount for name, amount in amounts if name in _SECONDS and type(amount) is int]
    return f"{sum(known) if len(known) == len(amounts) else HOLE} s"
