"""Write the fixtures that the present format lacks. One that exists is never written again."""

import gzip
import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import spacy

from gensim_ot import EntropicLdaModel, MedStcModel, OTLdaModel, Preprocessor, StcModel, TextModel
from gensim_ot.app.cli.commands import main
from gensim_ot.storage.container import FORMAT

sys.path.insert(0, str(Path(__file__).parents[1]))
from planted import Planted
from tickets import HEADER, answers, read_rows, theme_of, tickets, write_rows

FOLDER = Path(__file__).parent / str(FORMAT)
WORDS = dict(enumerate(["cat", "dog", "fox", "bus", "car", "van", "the", "unused"]))
CORPUS = [
    [(0, 3), (1, 1), (6, 1)],
    [(0, 1), (1, 2), (2, 2)],
    [(1, 1), (2, 1), (6, 2)],
    [(3, 2), (4, 1), (6, 1)],
    [(3, 1), (4, 3), (5, 1)],
    [(2, 1), (4, 1), (5, 2)],
]
EMBEDDINGS = [[3, 1, 0], [3, 0, 1], [2, 1, 1], [0, 3, 1], [1, 3, 0], [1, 2, 2]]
MODELS = {
    "otlda": (OTLdaModel, {"word_vectors": np.eye(3)[[0, 0, 0, 1, 1, 1, 2, 2]]}),
    "otlda-exact": (OTLdaModel, {"exact": True, "cost_regularizer": 0.3, "topic_regularizer": 0.3}),
    "stc": (StcModel, {}),
    "stc-embeddings": (StcModel, {"embeddings": EMBEDDINGS}),
    "medstc": (MedStcModel, {"labels": ["animal"] * 3 + ["vehicle"] * 3}),
    "entropic": (EntropicLdaModel, {"entropy_penalty": 0.01}),
}
CALLS = (
    "transform",
    "transport_costs",
    "document_codes",
    "decision_function",
    "bound",
    "typicality",
)
PRIVATE = "Mrs Quillfeather has sarcoidosis, account ZX48151623"


def write_tiny_model(path, cls, options):
    model = cls(CORPUS, 2, WORDS, random_state=0, **options)
    model.lifecycle_events.clear()
    model.save(path)
    model = cls.load(path)  # which no longer repeats its training labels
    calls = [call for call in CALLS if hasattr(model, call)]
    expected = {
        "class": cls.__name__,
        "corpus": CORPUS,
        "top_words": [model.show_topic(k, 1)[0][0] for k in range(2)],
        "topics": model.get_topics().tolist(),
        "history": model.history,
        "answers": {call: np.asarray(getattr(model, call)(CORPUS)).tolist() for call in calls},
    }
    if "embeddings" in options:
        shares = model.transform(CORPUS, embeddings=EMBEDDINGS[::-1]).tolist()
        expected["embedded"] = {"embeddings": EMBEDDINGS[::-1], "shares": shares}
    path.with_suffix(".json").write_text(json.dumps(expected) + "\n")


def write_used_model(path, cls):
    """Save a model with embeddings that was split and named, and that lost a word."""
    data = Planted(themes=6, words=12, documents=72, length=6)
    data.texts[0].append("quillfeather")
    corpus = [data.dictionary.doc2bow(text, allow_update=True) for text in data.texts]
    embeddings = data.embeddings()
    labels = {"labels": data.labels} if cls is MedStcModel else {}
    model = cls(corpus, 5, data.dictionary, embeddings=embeddings, random_state=0, **labels)
    model = model.split_topic(model.table()[0]["topic"], corpus, embeddings=embeddings)
    model.rename_topics({1: "Billing"})
    data.dictionary.filter_tokens([data.dictionary.token2id["quillfeather"]])
    data.dictionary.lifecycle_events.clear()
    model.lifecycle_events.clear()
    model.save(path)

    texts = [data.text(d % 6, 5) + data.text(d // 6 % 6, 2) for d in range(200)]
    bags = [data.dictionary.doc2bow(text) for text in texts]
    later = data.embeddings([d % 6 for d in range(200)], seed=1)
    arrays = {
        "texts": [" ".join(text) for text in texts],
        "training_embeddings": embeddings,
        "embeddings": later,
        "names": model.names,
        "topics": model.get_topics(),
        "by_words": model.assign(bags, 0),
        "by_embeddings": model.assign(bags, 0, embeddings=later),
    }
    np.savez_compressed(path.with_name(path.name.split(".")[0]), **arrays)


def write_preprocessor(path, more=()):
    preprocessor = Preprocessor("xx", extra_stop_words=["the", "of", "in"])
    texts = ["The cat of New York", "a dog in New York", "a bus", "a fox"] * (30 if more else 9)
    preprocessor.fit_transform([*texts, *more])
    preprocessor.save(path)


def write_component(path):
    preprocessor = Preprocessor("en", phrases=False)
    _, dictionary, corpus = preprocessor.fit_transform([*(row[1] for row in tickets()), PRIVATE])
    model = StcModel(corpus, 3, dictionary, random_state=0)
    model.rename_topics({int(model.assign(corpus[:1], 0)[0]): "Billing"})
    model.lifecycle_events.clear()
    component = spacy.blank("en").add_pipe("gensim_ot")
    component.initialize(model=model, preprocessor=preprocessor)
    path.write_bytes(gzip.compress(component.to_bytes()))


def run(*arguments):
    assert main([str(argument) for argument in arguments]) == 0


def write_folder(path):
    """Fit, name and merge. The report is left out for its size."""
    with tempfile.TemporaryDirectory() as home:
        source = write_rows(Path(home, "tickets.csv"), tickets(90))
        columns = ["--text", "body", "--date", "created", "--group", "product"]
        run("fit", source, *columns, "--topics", 4, "--out", path)
    run("rename", path, "0=Billing")
    run("merge", path, 2, 3)
    (path / "report.html").unlink()


def write_text_model(path):
    """Label thirty tickets, the first of them against its words, and split a topic."""
    texts = [row[1] for row in tickets(90)]
    topics = TextModel(3, "en", seed_topics=[["invoice", "quillfeather"]]).fit(texts)
    topics.label(texts, {row: theme_of(texts[row]) for row in range(30)} | {0: "login"})
    topics = topics.split_topic(1, texts)
    topics.rename_topics({0: "Billing"})
    topics.model.lifecycle_events.clear()
    topics.save(path, ignore=["labels"])
    topics = TextModel.load(path)
    expected = {
        "names": topics.names,
        "topics": topics.assign(texts, 0).tolist(),
        "codes": topics.predict(texts),
    }
    path.with_suffix(".json").write_text(json.dumps(expected) + "\n")


def write_several_codes(path):
    """Give forty answers their lists of codes. Some other texts are non-answers."""
    texts, codes = answers(90)
    texts += ["dont know", "pending"]
    topics = TextModel(3, "en", non_answers=["pending"]).fit(texts)
    topics.label(texts, dict(enumerate(codes[:40])))
    topics.model.lifecycle_events.clear()
    topics.save(path, ignore=["labels"])
    expected = {"texts": texts, "codes": TextModel.load(path).predict(texts)}
    path.with_suffix(".json").write_text(json.dumps(expected) + "\n")


def write_labelled_folder(path, has_ids):
    """Fit with some labels, update, and take in chosen labels and a random check."""
    first = 0 if has_ids else 1  # of the columns
    header = [*HEADER, "kind"][first:]
    rows = []
    for number, ticket in enumerate(tickets(90)):
        label = theme_of(ticket[1]) if number < 12 else ""
        rows.append([*ticket, label][first:])
    with tempfile.TemporaryDirectory() as home:
        source = write_rows(Path(home, "tickets.csv"), rows[:70], header)
        run("fit", source, "--date", "created", "--labels", "kind", "--topics", 3, "--out", path)
        run("update", path, write_rows(Path(home, "later.csv"), rows[70:], header))
        for name, flags in {"chosen.csv": [], "random.csv": ["--random"]}.items():
            sheet = Path(home, name)
            run("sample", path, "--count", 15, "--out", sheet, *flags)
            filled = [row | {"code": theme_of(row["text"])} for row in read_rows(sheet)]
            write_rows(sheet, [row.values() for row in filled], filled[0])
            run("label", path, sheet)
    (path / "report.html").unlink()


WRITERS = {
    f"{name}.model": partial(write_tiny_model, cls=cls, options=options)
    for name, (cls, options) in MODELS.items()
}
WRITERS |= {
    "used-otlda.gz": partial(write_used_model, cls=OTLdaModel),
    "used-medstc.gz": partial(write_used_model, cls=MedStcModel),
    "used-entropic.gz": partial(write_used_model, cls=EntropicLdaModel),
    "preprocessor.gz": write_preprocessor,
    "preprocessor-private.gz": partial(write_preprocessor, more=[PRIVATE]),
    "component.gz": write_component,
    "folder": write_folder,
    "text-model.gz": write_text_model,
    "several-codes.gz": write_several_codes,
    "labelled-folder": partial(write_labelled_folder, has_ids=True),
    "labelled-folder-without-ids": partial(write_labelled_folder, has_ids=False),
}

if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, write in WRITERS.items():
        if not (FOLDER / name).exists():
            write(FOLDER / name)
