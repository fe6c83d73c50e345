"""Measure choosing, reducing, strays, languages, and effects, all with OTLdaModel."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from contenders import train_ours
from corpora import RAW, load_raw, read_records
from report import Report, parser
from sklearn.metrics import adjusted_mutual_info_score, normalized_mutual_info_score, roc_auc_score

from gensim_ot import OTLdaModel, Preprocessor, search

SEEDS = range(3)


def given(split: Any, embedded: bool) -> dict[str, Any]:
    return {"embeddings": split.embeddings} if embedded else {}


def choosing(report: Report, folder: Path) -> None:
    rows = []
    for data in (load_raw(folder, name) for name in RAW):
        row = {"corpus": data.name, "labels": len(set(data.train.labels))}
        for source, embedded in ("words", False), ("embeddings", True):
            fit, runs = partial(train_ours, OTLdaModel, data, **given(data.train, embedded)), []
            for seed in SEEDS:
                (auto, slow), (told, quick) = fit("auto", seed), fit(row["labels"], seed)
                found = (
                    m.assign(data.test.bags, 0, **given(data.test, embedded)) for m in (auto, told)
                )
                ours, theirs = (adjusted_mutual_info_score(data.test.labels, f) for f in found)
                runs.append((auto.num_topics, ours / theirs, slow / quick))
            row |= dict(
                zip((source, f"AMI, {source}", f"time, {source}"), np.mean(runs, 0), strict=True)
            )
        rows.append(row)
    report.table('num_topics="auto", against a fit that is told the number of labels', rows)
    data, grid = load_raw(folder, "banking77"), {"num_topics": [10, 20, 40, 80, 160]}
    print(search(OTLdaModel, data.train.bags, data.dictionary, grid, random_state=0))


def strays_and_domains(report: Report, folder: Path) -> None:
    data, rows = load_raw(folder, "clinc150"), []
    domains = [record["group"] for record in data.test.records]
    for embedded in False, True:
        runs = []
        for seed in SEEDS:
            model, _ = train_ours(OTLdaModel, data, 150, seed, **given(data.train, embedded))
            fitting, stray = (
                model.typicality(s.bags, **given(s, embedded)) for s in (data.test, data.stray)
            )
            auc = roc_auc_score([1] * len(fitting) + [0] * len(stray), np.append(fitting, stray))
            ten = model.reduce_topics(10).assign(data.test.bags, 0, **given(data.test, embedded))
            rejected = np.mean(stray < 0.05), np.mean(fitting < 0.05)
            runs.append((auc, *rejected, normalized_mutual_info_score(domains, ten)))
        names = "AUC", "strays rejected", "others rejected", "nmi of 10 with the domains"
        rows.append({"embeddings": embedded} | dict(zip(names, np.mean(runs, 0), strict=True)))
    report.table("clinc150", rows)


def languages(report: Report, folder: Path) -> None:
    data, rows = load_raw(folder, "sib200"), []
    for name, trained in ("all", (data.train, data.test)), ("held out", (data.train,)):
        scored, runs = trained if name == "all" else (data.test,), []
        records = [record for split in scored for record in split.records]
        english = {r["group"]: d for d, r in enumerate(records) if "lang" not in r}
        pairs = np.array([(d, english[r["group"]]) for d, r in enumerate(records) if "lang" in r])
        (corpus, embeddings), (new, new_embeddings) = (
            ([bag for s in splits for bag in s.bags], np.vstack([s.embeddings for s in splits]))
            for splits in (trained, scored)
        )
        for seed in range(6):
            model = OTLdaModel(corpus, 7, data.dictionary, embeddings=embeddings, random_state=seed)
            topics = model.assign(new, 0, embeddings=new_embeddings)
            nmi = normalized_mutual_info_score([r["label"] for r in records], topics)
            runs.append((nmi, np.mean(np.equal(*topics[pairs.T]))))
        rows.append(
            {"sentences": name} | dict(zip(("nmi", "with English"), np.mean(runs, 0), strict=True))
        )
    report.table("sib200", rows)


def treatment(folder: Path) -> None:
    records, rng = read_records(folder, "gadarian"), np.random.default_rng(0)
    _, dictionary, corpus = Preprocessor("en").fit_transform(record["text"] for record in records)
    model, groups = OTLdaModel(corpus, 3, dictionary, random_state=0), [r["group"] for r in records]
    print(model.effects(corpus, "group", {"group": groups}))
    shuffled = (
        model.effects(corpus, "group", {"group": rng.permutation(groups)}) for _ in range(400)
    )
    print(
        f"shuffled: {np.mean([row['p'] < 0.05 for t in shuffled for row in t[1::2]]):.1%} excl. 0"
    )


def main() -> None:
    args = parser(__doc__).parse_args()
    report = Report(args.out, "findings")
    for measure in choosing, strays_and_domains, languages:
        measure(report, args.corpora)
    treatment(args.corpora)


if __name__ == "__main__":
    main()
