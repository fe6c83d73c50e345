"""Time a whole fit with more documents, topics or words: python benchmarks/growth.py."""

import io

from scale import bags, planted_topics, sample
from timing import timed

from gensim_ot import OTLdaModel, StcModel

USUAL = {"documents": 10_000, "topics": 50, "words": 9_000}
CHANGES = {}, {"documents": 100_000}, {"topics": 500}, {"topics": 2000}, {"words": 90_000}
CHANGES += ({"documents": 12_000, "topics": 20, "words": 600_000},)


def main() -> None:
    for change in CHANGES:
        size = USUAL | change
        corpus = list(
            bags(sample(planted_topics(size["topics"], size["words"]), size["documents"], 0))
        )
        for cls in OTLdaModel, StcModel:
            cls(corpus[:300], 5)  # compiles the kernels
            model, seconds = timed(lambda: cls(corpus, size["topics"], random_state=0))  # noqa: B023
            passes, used = len(model.history), len(model.get_topic_terms(0, None))
            model.save(file := io.BytesIO())
            print(
                f"{cls.__name__} {size}: {seconds:.1f} s, {passes} passes, {used} words used,",
                end="",
            )
            print(f" {file.tell() / 1e6:.0f} MB saved")


if __name__ == "__main__":
    main()
