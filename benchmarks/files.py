"""Saving, opening and reading a large table, against pickle of the same dict, marisa-trie and lmdb."""

import atexit
import itertools
import pickle
import random
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path

from benchmarks.cell import Cell, SelfMeasured, Setup, Setups, are_results_equal, create_setup, include_peer
from benchmarks.keys import KINDS, shuffle_keys
from benchmarks.memory import run_in_subprocess
from benchmarks.memory_probe import measure_mapped_table
from benchmarks.operations import look_up_keys
from zhash import OrderedZHash

SMALL_SIZE, LARGE_SIZE = 300_000, 3_000_000
LOOKUP_COUNT = 300_000
STRINGS, INTS = "strings to ints", "ints to ints"
KEY_KIND_WEIGHTS = {STRINGS: {"words": 18, "non-Latin words": 1, "UUIDs": 1}, INTS: {"random ints": 1}}


@cache
def get_temporary_directory() -> Path:
    directory = tempfile.mkdtemp(prefix="zhash-")
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    return Path(directory)


def encode_key(key: str | int) -> bytes:
    return key.encode() if isinstance(key, str) else key.to_bytes(8, signed=True)


class Stores:
    """The same entries in each contender's format. The peers' files are written on first use."""

    def __init__(self, kind: str, size: int) -> None:
        rng, self.builtin_dict = random.Random(size), {}
        weights = KEY_KIND_WEIGHTS[kind].items()
        streams = [stream for name, weight in weights for stream in [KINDS[name](rng)] * weight]
        keys = map(next, itertools.cycle(streams))
        while len(self.builtin_dict) < size:
            self.builtin_dict.setdefault(next(keys), len(self.builtin_dict))
        self.directory = Path(tempfile.mkdtemp(dir=get_temporary_directory()))
        self.table = OrderedZHash(self.builtin_dict)
        self.path = self.directory / "zhash"
        self.table.save(self.path)
        self.pickled_lookup_keys = pickle.dumps(shuffle_keys(list(self.builtin_dict), limit=LOOKUP_COUNT))

    def load_lookup_keys(self) -> list:
        """Return new key objects, as another process would have."""
        return pickle.loads(self.pickled_lookup_keys)

    def measure_private_memory(self) -> SelfMeasured:
        return SelfMeasured(run_in_subprocess(measure_mapped_table, self.path, self.pickled_lookup_keys))

    @cached_property
    def pickle_path(self) -> Path:
        (self.directory / "pickle").write_bytes(pickle.dumps(self.builtin_dict, 5))
        return self.directory / "pickle"

    @cached_property
    def marisa_path(self) -> Path:
        """The trie stores no values: it assigns its own id to each key."""
        from marisa_trie import Trie

        Trie(self.builtin_dict).save(str(self.directory / "marisa"))
        return self.directory / "marisa"

    @cached_property
    def lmdb_path(self) -> Path:
        import lmdb

        pairs = sorted((encode_key(key), encode_key(value)) for key, value in self.builtin_dict.items())
        with lmdb.open(str(self.directory / "lmdb"), 2**33, subdir=False) as database:
            with database.begin(write=True) as transaction:
                transaction.cursor().putmulti(pairs, append=True)
        return self.directory / "lmdb"


get_stores = lru_cache(maxsize=1)(Stores)


def load_pickle(path: Path) -> dict:
    return pickle.loads(path.read_bytes())


def open_marisa(path: Path):
    from marisa_trie import Trie

    return Trie().mmap(str(path))


def look_up_in_lmdb(path, keys):
    import lmdb

    with (
        lmdb.open(str(path), subdir=False, readonly=True, lock=False) as database,
        database.begin() as reader,
    ):
        get, from_bytes = reader.get, int.from_bytes
        if isinstance(keys[0], str):
            for key in keys:
                from_bytes(get(key.encode()))
        else:
            for key in keys:
                from_bytes(get(key.to_bytes(8, signed=True)))


def generate_file_cells(kind: str, size: int) -> Iterator[Cell]:
    def bind_stores(get_function: Callable[[Stores], Callable]) -> Setup:
        return lambda: get_function(get_stores(kind, size))

    def create_lookup_setup(open_store: Callable[[Stores], object], loop: Callable = look_up_keys) -> Setup:
        return create_setup(loop, lambda: (open_store(s := get_stores(kind, size)), s.load_lookup_keys()))

    def create_size_setup(path_attribute: str) -> Setup:
        return bind_stores(lambda s: partial(SelfMeasured, getattr(s, path_attribute).stat().st_size / size))

    def create_cell(work: str, setup: Setup, peers: Setups, comparator: Callable | None = None) -> Cell:
        return Cell("files", work, kind, size, {"zhash": setup} | peers, comparator)

    def get_optional_peers(marisa: Setup, lmdb: Setup) -> Setups:
        return (include_peer("marisa_trie", marisa) if kind == STRINGS else {}) | include_peer("lmdb", lmdb)

    peers = {"pickle of dict": bind_stores(lambda s: partial(load_pickle, s.pickle_path))}
    for work, mmap in ("load", False), ("load, mapped", True):
        setup = bind_stores(lambda s, mmap=mmap: partial(OrderedZHash.load, s.path, mmap=mmap))
        yield create_cell(work, setup, peers, are_results_equal)
    setup = bind_stores(lambda s: partial(pickle.loads, pickle.dumps(s.table, 5)))
    peers = {"pickle of dict": bind_stores(lambda s: partial(pickle.loads, s.pickle_path.read_bytes()))}
    yield create_cell("pickle.loads", setup, peers, are_results_equal)
    peers = {"pickle of dict": bind_stores(lambda s: partial(pickle.dumps, s.builtin_dict, 5))}
    yield create_cell("pickle.dumps", bind_stores(lambda s: partial(pickle.dumps, s.table, 5)), peers)
    yield create_cell("save", bind_stores(lambda s: partial(s.table.save, s.directory / "again")), peers)
    if size == SMALL_SIZE:
        return

    peers = {"built table": create_lookup_setup(lambda s: s.table)}
    setup = create_lookup_setup(lambda s: OrderedZHash.load(s.path))
    yield create_cell("lookups", setup, peers, are_results_equal)
    peers["dict"] = create_lookup_setup(lambda s: s.builtin_dict)
    marisa_setup = create_lookup_setup(lambda s: open_marisa(s.marisa_path))
    peers |= get_optional_peers(marisa_setup, create_lookup_setup(lambda s: s.lmdb_path, look_up_in_lmdb))
    setup = create_lookup_setup(lambda s: OrderedZHash.load(s.path, mmap=True))
    yield create_cell("lookups, mapped", setup, peers)

    setups = {"zhash": create_size_setup("path"), "pickle of dict": create_size_setup("pickle_path")}
    setups |= get_optional_peers(create_size_setup("marisa_path"), create_size_setup("lmdb_path"))
    yield Cell("memory", "per entry, in a file", kind, size, setups, unit="bytes")
    setups = {"zhash": bind_stores(lambda s: s.measure_private_memory)}
    yield Cell("memory", "private, to map a file and read it", kind, size, setups, unit="bytes")


def generate_cells() -> Iterator[Cell]:
    for kind, size in (STRINGS, SMALL_SIZE), (STRINGS, LARGE_SIZE), (INTS, LARGE_SIZE):
        yield from generate_file_cells(kind, size)
