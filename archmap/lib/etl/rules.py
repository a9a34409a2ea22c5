"""Puts a project's rules together from its code, its configuration, its registry and the codes given so far."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from archmap.lib.etl.amendments import Items, config_files, locate, named_files, registered_params, settle, source_of
from archmap.lib.etl.calls import CallGraph, is_beside
from archmap.lib.etl.codes import REGISTERED, assign_codes, renumbered, settled
from archmap.lib.etl.contract import ConfigContract
from archmap.lib.etl.coverage import tests_reaching
from archmap.lib.etl.deeds import Deeds
from archmap.lib.etl.detect import is_in_any
from archmap.lib.etl.discovery import discover, retries
from archmap.lib.etl.feeds import feeds_of
from archmap.lib.etl.flow.analysis import Memory
from archmap.lib.etl.flow.frameworks import ConfigRules
from archmap.lib.etl.flow.yaml_files import YamlFiles
from archmap.lib.etl.outline import inputs, outline, stale_parameters
from archmap.lib.etl.project import Project
from archmap.lib.etl.registry import Entry, Registry, contract_entry, layer_of, rule_entry
from archmap.lib.etl.risk import graded
from archmap.lib.etl.tasks import TaskRules
from archmap.lib.etl.vocabulary import FILLERS, IDLE_HOMES, RUNNERS, spelled_out, words_of
from archmap.lib.model.code import Function, spelled
from archmap.lib.model.etl import LAYERS, CodeRecord, Rule, RuleSet, Source, SourceLine
from archmap.lib.model.index import Step, file_of, function_id, symbol_of
from archmap.lib.model.paths import name_of
from archmap.lib.model.problems import N_, Message, Problem, did_you_mean
from archmap.lib.model.syntax import names_in, short_name

_TELLING_PARAMS = 8  # more are a table of data, whose names make poor keywords
KeyId = tuple[str, str]  # a file and a dotted key


def find_rules(
    project: Project,
    graph: CallGraph,
    folders: tuple[str, ...],
    registry: Registry,
    record: CodeRecord,
    frameworks: Sequence[ConfigRules],
    memory: Memory,
) -> RuleSet:
    """Raises InputError when the registry names a code that no rule has."""
    return _Builder(project, graph, folders, registry, record, frameworks, memory).rule_set()


class _Builder:
    def __init__(
        self,
        project: Project,
        graph: CallGraph,
        folders: tuple[str, ...],
        registry: Registry,
        record: CodeRecord,
        frameworks: Sequence[ConfigRules],
        memory: Memory,
    ) -> None:
        self._project, self._graph, self._folders = project, graph, folders
        self._registry, self._record = registry, record
        self._paths = [path for path in project.manifest.files if project.is_code(path) and is_in_any(path, folders)]
        self._tasks = {task.id: task for task in graph.index.lineage.tasks}
        running = graph.reached([task.function for task in self._tasks.values() if task.function])
        homes = (*folders, *sorted({*map(file_of, running), *(task.file for task in self._tasks.values())}))
        graph.dispatch(project, self._paths)
        named = named_files(project, registry)
        self._contract = ConfigContract(project, YamlFiles(project), homes, named, frameworks, memory)
        self._items: Items = {(item.file, item.key): item for item in self._contract.items()}
        self._problems = list(self._contract.problems)
        self._keys: dict[str, list[KeyId]] = {}  # by rule
        self._named: set[KeyId] = set()  # by the registry

    def rule_set(self) -> RuleSet:
        rules = self._identities()
        self._check_references(rules)
        for contract in self._registry.contracts:
            self._named.add(key := settle(self._project, contract, self._items))
            self._keys.setdefault(contract.rule, []).append(key)
        rules = self._with_code(rules)
        for code, entry in self._registry.rules.items():
            if code in rules:
                rules[code] = self._amended(rules[code], entry)
        rules = {code: self._with_params(rule) for code, rule in rules.items()}
        finished = sorted(map(self._at_its_depth, graded(rules, self._registry.rules)), key=_position)
        stale = {(item.file, item.key): item for rule in finished for item in rule.stale}
        ids = self._record.ids | {rule.code: rule.id for rule in finished}
        items = sorted((self._items | stale).values(), key=lambda i: (i.status == "stale", i.file, not i.key_line))
        record, problems = CodeRecord(dict(sorted(ids.items()))), tuple(sorted(self._problems))
        return RuleSet(True, record, tuple(finished), tuple(items), problems, self._folders, self._registry.name)

    def _identities(self) -> dict[str, Rule]:
        project, entries = self._project, self._registry.rules
        layers = discover(project, self._paths, self._graph, self._contract.loads) if self._registry.discover else {}
        sources = {code: tuple(locate(project, place) for place in entry.src) for code, entry in entries.items()}
        pinned = {code: _function(found[0]) for code, found in sources.items() if found}
        rules = {}
        merged, self._record = self._record, settled(self._record, layers, pinned, entries, self._exists)
        codes = assign_codes(layers, self._record, pinned, self._exists)
        self._problems += renumbered(merged, codes)
        for id, code in codes.items():
            path, name = file_of(id), symbol_of(id)
            symbol = next((symbol for symbol in project.functions(path) if symbol.name == name), None)
            task = self._tasks.get(id)
            if symbol is None or (task and task.function != id):
                task = self._tasks[id]
                rules[code] = Rule(code, id, task.name, layers[id], (Source(path, task.name, task.line),))
                continue
            owner = name.rpartition(".")[0] or (name_of(path) if name in RUNNERS else "")
            title = spelled_out(short_name(name)) + (owner and f" ({owner})")
            title = task.name if task and task.name != short_name(name) else title
            rules[code] = Rule(code, id, title, layers[id], (source_of(path, symbol),))
        for code, entry in entries.items():
            id = self._record.ids.get(code, REGISTERED + code)
            if code in rules:
                rules[code] = replace(rules[code], src=sources[code] or rules[code].src)
            elif entry.src or id.startswith(REGISTERED) or not self._registry.discover:
                title = next((spelled_out(short_name(s.symbol)) for s in sources[code] if s.symbol), code)
                rules[code] = Rule(code, id, title, layer_of(code), sources[code], is_discovered=False)
            else:
                text = N_("amends a rule that is no longer in the code; remove the entry, or give it a `src`")
                self._problems.append(Problem("etl-retired-rule", text, self._registry.name, detail=code))
        return rules

    def _exists(self, id: str) -> bool:
        if id in self._tasks:
            return True
        return file_of(id) in self._project.manifest.files and symbol_of(id) in self._project.definitions(file_of(id))

    def _check_references(self, rules: dict[str, Rule]) -> None:
        entries, contracts = self._registry.rules, self._registry.contracts
        named = [
            (rule_entry(code), "depends", other) for code in entries if code in rules for other in entries[code].depends
        ]
        named += [(contract_entry(f"{n} ({c.key})"), "rule", c.rule) for n, c in enumerate(contracts, 1) if c.rule]
        for where, field, code in named:
            if code not in rules:
                hint = Message(N_(" It is retired.")) if code in self._record.ids else did_you_mean(code, rules, 0.8)
                raise self._registry.fault(
                    where,
                    N_("`{field}` names {code}, which is the code of no rule.{hint}"),
                    field=field,
                    code=code,
                    hint=hint,
                )

    def _with_code(self, rules: dict[str, Rule]) -> dict[str, Rule]:
        """Adds what the rules' functions tell."""
        project, graph = self._project, self._graph
        functions = {
            code: [id for source in rule.src for id in self._functions(source)] if self._is_code(rule) else []
            for code, rule in rules.items()
        }
        owners = {
            id: code for code in sorted(rules, key=lambda code: rules[code].is_discovered) for id in functions[code]
        }
        tests = tests_reaching(project, graph, owners)
        used, read = self._keys_by_function("uses"), self._keys_by_function("reads")
        tasks, described = TaskRules(project, graph, owners, tests), {}
        for code, rule in rules.items():
            own = functions[code]
            parts = list(dict.fromkeys(part for id in own for part in graph.parts(id, owners)))
            helpers = [part for part in parts if is_beside(part, own[0]) and "<" not in part and symbol_of(part)]
            # A settings module's own functions touch every key, whichever rule asked.
            workers = helpers + [part for part in parts if not IDLE_HOMES & {*words_of(file_of(part))}]
            keys = [key for id in own for key in read.get(id, ())]
            self._keys.setdefault(code, []).extend(keys + [key for id in own + workers for key in used.get(id, ())])
            steps = (replace(step, via=id) for id in own + parts for step in self._steps(id))
            described[code] = replace(
                self._described(rule),
                depends=tuple(
                    dict.fromkeys(owners[o] for id in own for o in graph.nearest(id, owners) if o not in own)
                ),
                tests=tuple(sorted({test for id in own for test in tests[id]})),
                helpers=tuple(map(symbol_of, helpers)),
                effects=tuple(s for s in steps if s.kind != "call" and (s.kind != "exit" or s.via in own + helpers)),
            )
            if task := self._tasks.get(rule.id):
                self._keys[code] += [key for id in tasks.shared_parts(task) for key in used.get(id, ())]
                self._keys[code] += self._keys_at.get(SourceLine(task.file, task.line), [])
                described[code] = tasks.described(described[code], task)
        feeds = feeds_of(project, graph, described, owners)
        return {code: replace(rule, feeds=feeds[code]) for code, rule in described.items()}

    def _is_code(self, rule: Rule) -> bool:
        task = self._tasks.get(rule.id)
        return task is None or task.function == task.id or self._has_own_source(rule)

    def _has_own_source(self, rule: Rule) -> bool:
        return rule.code in self._registry.rules and bool(self._registry.rules[rule.code].src)

    @cached_property
    def _keys_at(self) -> dict[SourceLine, list[KeyId]]:
        keys: dict[SourceLine, list[KeyId]] = {}
        for key, item in self._items.items():
            for place in item.uses if item.key_line else ():
                keys.setdefault(place, []).append(key)
        return keys

    def _steps(self, id: str) -> tuple[Step, ...]:
        """With the deletions whose store the map does not know."""
        steps, node = self._graph.flows.get(id, ()), self._project.function(id)
        if node is None or self._graph.deletes(id):
            return steps
        deeds = Deeds(node)
        found = (*deeds.deletions(), *deeds.removals())
        return (*steps, *(Step("store", line, f"? ({words})", "delete") for line, words in found))

    def _functions(self, source: Source) -> list[str]:
        """A class stands for its methods."""
        if not source.is_found or not source.symbol:
            return []
        symbols = self._project.functions(source.file)
        inside = [s.name for s in symbols if s.name == source.symbol]
        inside = inside or [s.name for s in symbols if s.name.startswith(f"{source.symbol}.")]
        return [function_id(source.file, name) for name in inside]

    def _keys_by_function(self, field: str) -> dict[str, list[KeyId]]:
        keys: dict[str, list[KeyId]] = {}
        for key, item in self._items.items():
            places: tuple[SourceLine, ...] = getattr(item, field)
            for file, line in places:
                for symbol in self._project.functions(file):
                    if symbol.first_line <= line <= symbol.last_line:
                        keys.setdefault(function_id(file, symbol.name), []).append(key)
        return keys

    def _described(self, rule: Rule) -> Rule:
        source = next((source for source in rule.src if source.is_found and source.symbol), None)
        if source is None or source.symbol is None or not self._is_code(rule):
            return rule
        path, name = source.file, source.symbol
        doc = next(symbol.doc for symbol in self._project.facts.symbols(path) if symbol.name == name)
        rule = replace(rule, summary=doc, keywords=tuple(words_of(name)))
        node = self._project.definitions(path).get(name)
        if not isinstance(node, Function):
            return rule
        # A framework hands a task its context and its inputs, wanted or not.
        imposed = {p.name for p in node.parameters} if rule.id in self._tasks else set(self._imposed(node))
        return replace(
            rule,
            keywords=rule.keywords + ("retry",) * retries(node),
            outline=tuple(outline(node.body, self._project.lines(path))),
            inputs=tuple(inputs(node)),
            returns=spelled(node.returns),
            stale=tuple(stale_parameters(path, node, imposed)),
        )

    def _imposed(self, method: Function) -> Iterator[str]:
        """The parameters that a namesake method uses."""
        for other in self._methods.get(short_name(method.name), ()) if "." in method.name else ():
            if other is not method and (
                shared := {p.name for p in other.parameters} & {p.name for p in method.parameters}
            ):
                yield from names_in(*other.body) & shared

    @cached_property
    def _methods(self) -> dict[str, list[Function]]:
        methods: dict[str, list[Function]] = {}
        for path in self._paths:
            for name, node in self._project.definitions(path).items():
                if isinstance(node, Function) and "." in name:
                    methods.setdefault(name.rpartition(".")[2], []).append(node)
        return methods

    def _amended(self, rule: Rule, entry: Entry) -> Rule:
        lists = entry.lists
        self._keys[rule.code] += (named := list(registered_params(self._project, entry, self._items)))
        self._named.update(named)
        return replace(
            rule,
            **entry.texts,
            layer=entry.layer or rule.layer,
            keywords=(*rule.keywords, *lists["keywords"]),
            config=tuple(config_files(self._project, lists["config"])),
            depends=tuple(dict.fromkeys((*rule.depends, *entry.depends))),
            tests=tuple(sorted({*rule.tests, *lists["tests"]})),
            consumers=lists["consumers"],
            history=lists["history"],
            notes=lists["notes"],
            is_registered=True,
        )

    def _with_params(self, rule: Rule) -> Rule:
        items = [self._items[key] for key in sorted(set(self._keys[rule.code]))]
        missing = tuple(item for item in items if not item.key_line and (item.file, item.key) not in self._named)
        params = tuple(item for item in items if item not in missing)
        words = [word for item in params for word in words_of(item.key.rpartition(".")[2])]
        words = words if len(params) <= _TELLING_PARAMS else []
        keywords = {*rule.keywords, *words} if rule.keywords or words else set(words_of(rule.name))
        files = {*rule.config, *(item.file for item in params if item.file)}
        return replace(
            rule,
            params=params,
            missing=missing,
            config=tuple(sorted(files)),
            keywords=tuple(sorted(keywords - FILLERS)),
        )

    def _at_its_depth(self, rule: Rule) -> Rule:
        """P2 asks only that the file exists."""
        if rule.priority == "P2":
            files = self._project.manifest.files
            light = (replace(s, line=None, last_line=None, is_found=s.file in files) for s in rule.src)
            rule = replace(rule, src=tuple(light))
        for source in rule.src:
            if not source.is_found:
                text = N_("names a source that was not found")
                detail = f"{rule.code}, {source.file} {source.symbol or ''}".strip()
                self._problems.append(Problem("etl-unresolved-source", text, self._registry.name, detail=detail))
        return rule


def _function(source: Source) -> str:
    return function_id(source.file, source.symbol or "")


def _position(rule: Rule) -> tuple[int, int, str]:
    return list(LAYERS).index(rule.layer), len(rule.code), rule.code
