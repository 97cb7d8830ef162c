"""Compare workers that share one memory-mapped vocabulary with workers that each unpickle a dict.

Needs Linux, to read each worker's private memory.
"""

import argparse
import multiprocessing
import pickle
import re
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from zhash import OrderedZHash

Loader = Callable[[Path], Mapping[str, int]]


def generate_word(number: int) -> str:
    return f"word{number * 2654435761 % 2**32:x}"


def read_private_megabytes() -> float:
    status = Path("/proc/self/status").read_text()
    return int(re.findall(r"RssAnon:\s*(\d+)", status)[0]) / 1024


def load_dict(path: Path) -> Mapping[str, int]:
    return pickle.loads(path.read_bytes())


def load_table(path: Path) -> Mapping[str, int]:
    return OrderedZHash.load(path, mmap=True)


def run_worker(load_vocabulary: Loader, path: Path, word_count: int) -> tuple[int, float, float]:
    """Return the sum of every tenth word's code, the load time in seconds, and the added private MB."""
    initial_megabytes, start = read_private_megabytes(), time.perf_counter()
    vocabulary = load_vocabulary(path)
    seconds = time.perf_counter() - start
    total = sum(vocabulary[generate_word(number)] for number in range(0, word_count, 10))
    return total, seconds, read_private_megabytes() - initial_megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=3_000_000)
    parser.add_argument("--workers", type=int, default=4)
    options = parser.parse_args()

    vocabulary = OrderedZHash((generate_word(number), number) for number in range(options.words))
    print(f"{len(vocabulary):,} words, {options.workers} workers\n")
    print(f"{'':14}{'to open':>10}{'private memory, all workers':>30}")
    with tempfile.TemporaryDirectory() as directory:
        pickle_path, table_path = Path(directory, "vocabulary.pickle"), Path(directory, "vocabulary.zhash")
        pickle_path.write_bytes(pickle.dumps(vocabulary.to_dict()))
        vocabulary.save(table_path)
        loaders = ("dict", load_dict, pickle_path), ("OrderedZHash", load_table, table_path)
        for name, load_vocabulary, path in loaders:
            with multiprocessing.get_context("spawn").Pool(options.workers, maxtasksperchild=1) as pool:
                jobs = [(load_vocabulary, path, options.words)] * options.workers
                totals, seconds, megabytes = zip(*pool.starmap(run_worker, jobs, chunksize=1), strict=True)
            assert set(totals) == {sum(range(0, options.words, 10))}
            print(f"{name:14}{max(seconds) * 1000:>7.0f} ms{sum(megabytes):>27.1f} MB")


if __name__ == "__main__":
    main()
