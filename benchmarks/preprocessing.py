"""Time `Preprocessor.fit_transform` beside bare ``nlp.pipe`` with the same components.

    python benchmarks/preprocessing.py RAW.jsonl.gz PIPELINE [DOCUMENTS]

Each line of the file is a JSON object with a "text". PIPELINE is a name, a path or a language
code. DOCUMENTS takes that many texts, evenly spaced.
"""

import argparse
import gzip
import json
import time
from collections import deque
from collections.abc import Callable

from gensim_ot import Preprocessor


def read_texts(path: str, documents: int | None) -> list[str]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    return texts[:: max(1, len(texts) // documents)][:documents] if documents else texts


def timed(label: str, job: Callable[[], object]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    job()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{label:14}{wall:8.1f} s{cpu:8.1f} s of CPU")
    return wall, cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("raw")
    parser.add_argument("pipeline")
    parser.add_argument("documents", nargs="?", type=int)
    arguments = parser.parse_args()
    texts = read_texts(arguments.raw, arguments.documents)

    # Each side loads its own pipeline, since the tokenizer's cache would favour the second.
    preprocessor = Preprocessor(arguments.pipeline)
    components = preprocessor._new_reader().components
    print(f"{len(texts):,} texts; components: {', '.join(components) or 'the tokenizer only'}")
    ours = timed("Preprocessor", lambda: preprocessor.fit_transform(texts))

    nlp = Preprocessor(arguments.pipeline).nlp
    unneeded = [name for name in nlp.pipe_names if name not in components]
    bare = timed("nlp.pipe", lambda: deque(nlp.pipe(texts, disable=unneeded), maxlen=0))
    print(f"{'ratio':14}{ours[0] / bare[0]:8.2f}  {ours[1] / bare[1]:8.2f}")


if __name__ == "__main__":
    main()
