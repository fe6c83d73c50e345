"""Time a whole fit at ten times the documents, topics or words: python benchmarks/growth.py."""

from contenders import timed
from scale import bags, planted_topics, sample

from gensim_ot import OTLdaModel, StcModel

USUAL = {"documents": 10_000, "topics": 50, "words": 9_000}


def main() -> None:
    for grown in None, *USUAL:
        size = {name: count * (10 if name == grown else 1) for name, count in USUAL.items()}
        corpus = list(
            bags(sample(planted_topics(size["topics"], size["words"]), size["documents"], 0))
        )
        for cls in OTLdaModel, StcModel:
            cls(corpus[:300], 5)  # compiles the kernels
            model, seconds = timed(lambda: cls(corpus, size["topics"], random_state=0))  # noqa: B023
            passes, used = len(model.history), len(model.get_topic_terms(0, None))
            print(f"{cls.__name__} {size}: {seconds:.1f} s, {passes} passes, {used} words used")


if __name__ == "__main__":
    main()
