"""A stamp is a number that changes whenever a file or a folder does."""

import os

UNSURE = 0  # matches no stamp
# A file written this recently could change again within its file system's clock tick, unseen.
SETTLING_NS = 2_000_000_000


def stamp_of(state: os.stat_result) -> int:
    return hash((state.st_mode, state.st_size, state.st_mtime_ns, state.st_ctime_ns))
