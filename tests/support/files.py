"""Looks at a store's files from outside. Reading them drops this process's locks on them."""


def files_with(text, folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path.name for path in found if text.encode() in path.read_bytes())


def size_of(folder):
    return sum(path.stat().st_size for path in folder.iterdir())
