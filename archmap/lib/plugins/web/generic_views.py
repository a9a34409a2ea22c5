"""What the generic views of Django and Django REST framework do for a class that inherits from them.

A supplied method is a series of steps. Each step is looked up on the view, so the project's overrides are called,
and their `super()` calls come back here.
"""

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    MISSING,
    UNKNOWN,
    Class,
    Frame,
    Function,
    Instance,
    Keywords,
    Library,
    Made,
    Member,
    Rules,
    Super,
    Value,
    name_of,
    package_of,
    truth,
)
from archmap.lib.model import code
from archmap.lib.model.findings import Answers, Called, Exit, Succeeds, Used
from archmap.lib.model.schema import Operation
from archmap.lib.plugins.orm import orm_queries
from archmap.lib.plugins.web import python_requests, python_views, validated_fields

rules = Rules()

VERBS = python_views.VIEW_METHODS
_ACTIONS = ("list", "create", "retrieve", "update", "partial_update", "destroy")
_MIXINS = {
    "List": {"get": "list"},
    "Create": {"post": "create"},
    "Retrieve": {"get": "retrieve"},
    "Update": {"put": "update", "patch": "partial_update"},
    "Destroy": {"delete": "destroy"},
}
_GENERICS = (*_MIXINS, "List Create", "Retrieve Update", "Retrieve Destroy", "Retrieve Update Destroy")
_FORM = {"get": "render_to_response", "post": "get_form form_valid"}
# By a library's class: the methods that it supplies, each with its steps where they depend on the class.
SUPPLIED: dict[str, dict[str, str]] = {
    **{f"{name}ModelMixin": dict.fromkeys(steps.values(), "") for name, steps in _MIXINS.items()},
    **{
        f"{name.replace(' ', '')}APIView": {verb: step for part in name.split() for verb, step in _MIXINS[part].items()}
        for name in _GENERICS
    },
    "ModelViewSet": dict.fromkeys(_ACTIONS, ""),
    "ReadOnlyModelViewSet": {"list": "", "retrieve": ""},
    **{name: {"post": ""} for name in ("ObtainAuthToken", "obtain_auth_token", "TokenObtainPairView")},
    **{name: {"post": ""} for name in ("TokenRefreshView", "TokenVerifyView", "TokenBlacklistView")},
    "TemplateView": {"get": "render_to_response"},
    "ListView": {"get": "get_queryset render_to_response"},
    "DetailView": {"get": "get_object render_to_response"},
    **dict.fromkeys(("FormView", "CreateView", "LoginView", "PasswordChangeView", "PasswordResetView"), _FORM),
    **{name: {verb: f"get_object {steps}" for verb, steps in _FORM.items()} for name in ("UpdateView", "DeleteView")},
}
_WRITES: dict[str, Operation] = {"CreateView": "create", "UpdateView": "update", "DeleteView": "delete"}
_ACTION_METHODS = {action: verb.upper() for steps in _MIXINS.values() for verb, action in steps.items()}


def _supplied(at: Frame, view: Class) -> dict[str, str]:
    bases = reversed(api.ancestry(at, view).library_bases)
    return {name: steps for base in bases for name, steps in SUPPLIED.get(name_of(base), {}).items()}


def offered(at: Frame, view: Class) -> set[str]:
    """The HTTP methods and standard actions that a view has."""
    own = (name for name in (*VERBS, *_ACTIONS) if api.inherited_member(at, view, name) not in (MISSING, None))
    return {*own, *_supplied(at, view)}


def handler_of(at: Frame, view: Class, name: str) -> str:
    """An inherited standard method is the class's own, since it works on that class's model."""
    method = api.inherited_member(at, view, name)
    if name in VERBS and method is MISSING and (action := _supplied(at, view).get(name)) in _ACTIONS:
        method = api.own_member(at, view, action or "")
    is_standard = name in (*VERBS, *_ACTIONS) and _is_view(at, view)
    is_kept = type(method) is Function and (method.definition.owner == view or not is_standard)
    return method.id if is_kept and type(method) is Function else f"{view.id}.{name}"


def _is_view(at: Frame, cls: Class) -> bool:
    names = (name_of(base) for base in api.ancestry(at, cls).library_bases if _is_django(base))
    return any(name.endswith(("View", "ViewSet", "ModelMixin")) for name in names)


def _is_django(value: Value) -> bool:
    return package_of(value).startswith(("django", "rest_framework"))


@rules.on_class
def _inherited_methods(at: Frame, cls: Class) -> None:
    for name in sorted(offered(at, cls)) if _is_view(at, cls) else ():
        if api.own_member(at, cls, name) is MISSING and handler_of(at, cls, name) == f"{cls.id}.{name}":
            frame = api.inherited_method_frame(at, cls, name)
            _step(frame, Instance(cls), name)
            at.notes += frame.notes


def _step(at: Frame, owner: Instance, name: str, *args: Value, keywords: Keywords = ()) -> Value:
    return api.invoke(at, api.attribute(at, owner, name), args, keywords)


def _overrides(at: Frame, owner: Instance, *names: str) -> None:
    """Steps of which only the project's version tells anything."""
    for name in names:
        if type(api.inherited_member(at, owner.cls, name)) is Function:
            _step(at, owner, name)


def _view_of(at: Frame, call: Made) -> Instance | None:
    view = call.receiver
    return view if type(view) is Instance and _is_view(at, view.cls) else None


@rules.on_call(*VERBS)
def _method(at: Frame, call: Made) -> Value:
    if view := _view_of(at, call):
        for step in _supplied(at, view.cls).get(name_of(call), "").split():
            _step(at, view, step)
    return None


@rules.on_call(*_ACTIONS)
def _action(at: Frame, call: Made) -> Value:
    view, action = _view_of(at, call), name_of(call)
    if view is None:
        return None
    found = _step(at, view, "get_queryset" if action == "list" else "get_object") if action != "create" else None
    at.note(Succeeds({"create": 201, "destroy": 204}.get(action, 200)))
    if action == "destroy":
        _step(at, view, "perform_destroy", found)
        return None
    if action == "list":
        _overrides(at, view, "filter_queryset", "paginate_queryset")
    if action == "partial_update":
        _overrides(at, view, "update")
    options: Keywords = (("many", action == "list"), ("partial", action == "partial_update"))
    is_writing = action not in ("list", "retrieve")
    data = (("data", Member(Member(view, "request", 1), "data", 2)),) if is_writing else ()
    serializer = _step(at, view, "get_serializer", *(() if action == "create" else (found,)), keywords=options + data)
    if is_writing:
        at.note(Exit("ValidationError", 400))
        if type(serializer) is Instance:
            _step(at, serializer, "is_valid")
        _step(at, view, "perform_create" if action == "create" else "perform_update", serializer)
    python_requests.answer(at, Member(serializer, "data"))
    return None


@rules.on_call("get_queryset", "get_object", "perform_destroy")
def _query(at: Frame, call: Made) -> Value:
    view, name = _view_of(at, call), name_of(call)
    if view is None:
        return None
    model = _model_of(at, view.cls)
    if name == "get_object":
        _step(at, view, "get_queryset")
        at.note(Exit("Http404", 404))
        return Instance(model) if type(model) is Class else None
    _use(at, model, "read" if name == "get_queryset" else "delete")
    queryset = api.inherited_member(at, view.cls, "queryset")
    return queryset if name == "get_queryset" and queryset is not MISSING else None


@rules.on_call("perform_create", "perform_update")
def _perform(at: Frame, call: Made) -> Value:
    view, serializer = _view_of(at, call), call.argument(0, "serializer")
    if view and type(serializer) is Instance:
        _step(at, serializer, "save")
    elif view:
        _use(at, _model_of(at, view.cls), "create" if name_of(call) == "perform_create" else "update")
    return None


@rules.on_call("get_serializer", "get_serializer_class")
def _serializer(at: Frame, call: Made) -> Value:
    view = _view_of(at, call)
    if view is None:
        return None
    chooser = api.inherited_member(at, view.cls, "get_serializer_class")
    if name_of(call) == "get_serializer" and type(chooser) is Function:
        at.note(Called(chooser.id))
        chosen = _chosen(at, view.cls, chooser)
    else:
        chosen = api.inherited_member(at, view.cls, "serializer_class")
    if type(chosen) is not Class:
        return None
    return api.invoke(at, chosen, call.args, call.keywords) if name_of(call) == "get_serializer" else chosen


def _chosen(at: Frame, view: Class, chooser: Function) -> Value:
    """What `get_serializer_class` returns for the action that the frame is in."""
    action = at.function.rpartition(".")[2]
    request = Instance(view, Made(view, (), (("method", _ACTION_METHODS.get(action, action.upper())),)))
    receiver = Instance(view, Made(view, (), (("action", action), ("request", request))))
    variables: dict[str, Value] = {"self": receiver, "super": Super(receiver, chooser.definition.owner or view)}
    return _first_return(api.body_frame(at, chooser, action, variables), api.body_of(at, chooser))


def _first_return(at: Frame, body: tuple[code.Node, ...]) -> Value:
    """None if the block ends without one. A condition that the action does not settle counts as false."""
    for node in body:
        if type(node) is code.Return and node.value is not None:
            return api.evaluate(at, node.value) or UNKNOWN
        if type(node) is not code.If:
            api.evaluate(at, node)
        elif value := _first_return(at, node.body if truth(api.evaluate(at, node.test)) else node.otherwise):
            return value
    return None


@rules.on_call("render_to_response", "get_form", "form_valid")
def _page(at: Frame, call: Made) -> Value:
    view, name = _view_of(at, call), name_of(call)
    if view is None:
        return None
    form = api.inherited_member(at, view.cls, "form_class")
    if name == "render_to_response":
        _overrides(at, view, "get_context_data")
        at.note(Answers("HTML"))
        at.note(Succeeds(200))
    elif name == "get_form" and type(form) is Class:
        python_requests.take_validated(at, form, "form")
        _step(at, Instance(form), "is_valid")
    elif name == "form_valid":
        for base in api.ancestry(at, view.cls).library_bases:
            if operation := _WRITES.get(name_of(base)):
                _use(at, _model_of(at, view.cls), operation)
        at.note(Answers("redirect"))
        at.note(Succeeds(302))
    return None


@rules.on_call("is_valid", "save")
def _validator_call(at: Frame, call: Made) -> Value:
    """Of a serializer or form."""
    owner = call.receiver
    if name_of(call) == "is_valid" and call.argument(0, "raise_exception") is True:
        at.note(Exit("ValidationError", 400))
    if type(owner) is not Instance or not validated_fields.is_validator(at, owner.cls):
        return None
    if name_of(call) == "is_valid":
        names = api.member_names(at, owner.cls)
        _overrides(at, owner, *(name for name in names if name.partition("_")[0] in ("validate", "clean")))
        return None
    is_form = api.library_base(at, owner.cls, "rest_framework") is None
    is_update = owner.call is not None and owner.call.argument(None if is_form else 0, "instance") is not None
    operation: Operation = "write" if owner.call is None else "update" if is_update else "create"
    _overrides(at, owner, *(("create", "update") if operation == "write" else (operation,)))
    model = validated_fields.meta_option(at, owner.cls, "model")  # django_queries.py notes that it is written
    return Instance(model) if type(model) is Class else None


def _model_of(at: Frame, view: Class) -> Class | Library | None:
    names = ("model", "queryset", "serializer_class", "form_class")
    model, queryset, *editors = (api.inherited_member(at, view, name) for name in names)
    query = orm_queries.query_of(queryset)
    edited = (validated_fields.meta_option(at, cls, "model") for cls in editors if type(cls) is Class)
    candidates = (model, orm_queries.model_of(query) if query else None, *edited)
    return next((value for value in candidates if isinstance(value, Class | Library)), None)


def _use(at: Frame, model: Class | Library | None, operation: Operation) -> None:
    if model and (store := orm_queries.store_of(model)):
        at.note(Used(store, operation))
