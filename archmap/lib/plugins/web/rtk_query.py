"""The endpoints of Redux Toolkit's RTK Query."""

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import Frame, Function, Made, Mapping, Rules, Value, entry, name_of, text
from archmap.lib.model.facts import HOLE
from archmap.lib.plugins.web.http_clients import note_request

rules = Rules()


@rules.on_call("createApi", "injectEndpoints")
def _endpoints(at: Frame, call: Made) -> Value:
    build = entry(call.argument(0), "endpoints")
    built = api.summary(at, build).value if type(build) is Function else None
    line, function, base = at.line, at.function, _base_url(call)
    for endpoint in api.entries_of(built).values():
        query = entry(endpoint.argument(0), "query") if type(endpoint) is Made else None
        if type(endpoint) is Made and type(query) is Function:
            asked = api.summary(at, query).value
            url = entry(asked, "url") if type(asked) is Mapping else asked
            at.function, at.line = (query.id, query.node.line) if query.definition.path == at.path else (function, line)
            note_request(at, endpoint, entry(asked, "method") or "GET", url, base)
    at.line, at.function = line, function
    return None


def _base_url(call: Made) -> str:
    """Unknown when the project has a base query of its own."""
    created = [link.argument(0) for link in api.calls_in(call) if name_of(link) == "createApi"]
    sender = entry(created[0], "baseQuery") if created else None
    if type(sender) is not Made or name_of(sender) != "fetchBaseQuery":
        return HOLE
    return text(entry(sender.argument(0), "baseUrl") or "")
