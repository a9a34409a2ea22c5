"""Django's settings: `django.conf.settings.X` is read from the project's settings module."""

from collections.abc import Iterator

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import MISSING, Frame, Library, Made, Module, Rules, Value, items, known_text
from archmap.lib.model import code
from archmap.lib.model.paths import folders_above

rules = Rules(opaque=("django.conf.settings",))

_LAUNCHERS = r"(?:^|/)(?:manage|wsgi|asgi)\.py$"
_USUAL_SETTINGS = r"(?:^|/)settings(?:/(?:__init__|base|common))?\.py$"
_VARIABLE = code.Const("DJANGO_SETTINGS_MODULE")


@rules.on_library_attribute("django.conf.settings")
def _read(at: Frame, owner: Value, name: str) -> Value:
    return setting(at, name) if name.isupper() else None


def setting(at: Frame, name: str) -> Value:
    """None if the project does not set it. Of several sites in one repository, the nearest to the frame's file."""
    sites = settings_modules(at)
    if len(sites) > 1:
        above = set(folders_above(at.path))
        sites = (max(sites, key=lambda site: len(above.intersection(folders_above(site.path)))),)
    value = api.module_member(at, sites[0], name) if sites else None
    return None if value is MISSING or type(value) is Library else value


def root_urlconfs(at: Frame) -> frozenset[str]:
    def find() -> frozenset[str]:
        names = ((site, name) for site in settings_modules(at) for name in _urlconf_names(at, site))
        found = (api.imported(_top_of(at, site.path), name) for site, name in names if name)
        return frozenset(module.path for module in found if type(module) is Module)

    return api.remembered(at, "root URLconfs", find, frozenset[str]())


def _urlconf_names(at: Frame, site: Module) -> Iterator[str]:
    """The site's own URLconf, and the one that django-hosts gives each host."""
    yield known_text(api.module_member(at, site, "ROOT_URLCONF"))
    name = known_text(api.module_member(at, site, "ROOT_HOSTCONF"))
    module = api.imported(_top_of(at, site.path), name) if name else None
    listed = api.module_member(at, module, "host_patterns") if type(module) is Module else None
    prefix, *hosts = listed.args if type(listed) is Made and listed.args else ("", *items(listed))  # `patterns()`
    for host in hosts:
        if type(host) is Made:
            yield f"{known_text(prefix)}.{known_text(host.argument(1, 'urlconf'))}".strip(".")


def settings_modules(at: Frame) -> tuple[Module, ...]:
    """Those that a launcher names; failing that, those under a usual name."""

    def find() -> tuple[Module, ...]:
        named = (module for path in api.files_matching(at, _LAUNCHERS) for module in _named_in(at, path))
        usual = (
            Module(path, path.removesuffix(".py").removesuffix("/__init__"))
            for path in api.files_matching(at, _USUAL_SETTINGS)
            if not {"ROOT_URLCONF", "INSTALLED_APPS"}.isdisjoint(api.top_level_names(at, path))
        )
        return tuple(dict.fromkeys(named)) or tuple(usual)

    return api.remembered(at, "Django settings", find, tuple[Module, ...]())


def _top_of(at: Frame, path: str) -> Frame:
    return api.module_frame(at, path, 0)


def _named_in(at: Frame, launcher: str) -> list[Module]:
    names: list[code.Node | None] = []
    for node in api.walk_file(at, launcher):
        if type(node) is code.Call and node.args[:1] == (_VARIABLE,):
            names += node.args[1:2]
        elif type(node) is code.Assign and type(node.target) is code.Index and node.target.key == _VARIABLE:
            names.append(node.value)
    found = (api.imported(_top_of(at, launcher), str(name.value)) for name in names if type(name) is code.Const)
    return [module for module in found if type(module) is Module and module.path]
