"""The Lua scripts. A file's "-- uses:" line names the files that go before it."""

import re
from hashlib import sha1
from importlib.resources import files

# Without a flags line, a script that starts with a removal could go on to pass maxmemory.
READS = " flags=no-writes"
GROWS = ""
FREES = " flags=allow-oom"


class Script:
    def __init__(self, name: str, flags: str, *, upkeep: bool = False) -> None:
        self.writes = flags != READS
        # Upkeep follows from the time alone, so a replica that missed it would redo it.
        self.awaits_replicas = flags != READS and not upkeep
        self.source = "\n".join([f"#!lua{flags}", *_gather(name, {}).values()]).encode()
        self.sha = sha1(self.source, usedforsecurity=False).hexdigest().encode()


def _gather(name: str, parts: dict[str, str]) -> dict[str, str]:
    if name not in parts:
        text = files(__package__).joinpath("lua", f"{name}.lua").read_text(encoding="utf-8")
        uses = re.match(r"-- uses: (.*)", text)
        for used in uses[1].split() if uses else ():
            _gather(used, parts)
        parts[name] = text
    return parts


FIND = Script("open", READS)
CREATE = Script("open", GROWS)
ADOPT = Script("adopt", FREES)
DROP = Script("drop", FREES)
SUBMIT = Script("submit", GROWS)
AMEND = Script("edit", GROWS)
REMOVE = Script("edit", FREES)
CLEAR = Script("clear", FREES)
FREEZE = Script("freeze", FREES)
HOLD = Script("hold", FREES)
MARK = Script("mark", FREES)
RETIRE = Script("retire", FREES, upkeep=True)
RESTORE = Script("restore", GROWS)
STATUS = Script("status", READS)
ROLL_OVER = Script("status", FREES, upkeep=True)
LOOKUP = Script("lookup", READS)
SLICE = Script("slice", READS)
COUNT = Script("count", READS)
FORESEE = Script("foresee", READS)
LIST = Script("list", READS)
VALUES = Script("values", READS)
EXPORT = Script("export", READS)
STORE_READ = Script("store", READS)
STORE_ADD = Script("store", GROWS)
STORE_EDIT = Script("store", FREES)
LISTENERS = Script("listeners", READS)
