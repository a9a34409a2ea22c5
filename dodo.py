"""ArchMap's task graph: doit -f dodo.py project=PATH [TARGET...] [note=TEXT] [requirement=TEXT]."""

from archmap.tasks.dodo import load

DOIT_CONFIG, task_archmap = load()
