"""Names from the texts' own phrases."""

import copy
import io
import pickle

import numpy as np
import pytest
from text_helpers import saved_bytes

import gensim_ot
from gensim_ot import TextModel
from gensim_ot.text.name_phrases import NameRules
from gensim_ot.text.naming import find_names

SUBJECTS = {
    "Bank of England": "inflation lending savings mortgage pound bonds budget growth",
    "iPhone battery": "charger screen cable update drain overheating standby replacement",
    "asylum seekers": "border detention visa tribunal boat camp lawyer appeal",
}
LATER = {"Monaco Grand Prix": "driver circuit tyres podium engine lap pit helmet"}


def written(subjects, count=60):
    rng = np.random.default_rng(0)
    return [
        "On the {} and the {}, the {subject} had the {}.".format(
            *rng.choice(words.split(), 3, replace=False), subject=subject
        )
        for subject, words in subjects.items()
        for _ in range(count)
    ]


TEXTS = written(SUBJECTS)


@pytest.fixture(scope="module")
def shared():
    return TextModel(3, "en").fit(TEXTS)


@pytest.fixture
def topics(shared):
    nlp = shared.preprocessor.nlp  # which no test changes, and which is slow to copy
    return copy.deepcopy(shared, {id(nlp): nlp})


def leading(topics):
    return [name.split(", ")[0] for name in topics.names]


def names_of(groups, entries, language="en"):
    texts = [text for group in groups for text in group]
    topics = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    lexicon = NameRules(
        terms=set(entries.split()),
        links={"the", "not"},
        negators={"not"},
        lemma=str,
        language=language,
    )
    return find_names(texts, np.arange(len(texts)), topics, range(len(groups)), (), lexicon)


def test_a_name_is_the_topics_own_phrase_as_it_was_written(shared):
    assert sorted(leading(shared)) == sorted(SUBJECTS)
    for name, topic in zip(shared.names, range(3), strict=True):
        texts = [text for text, k in zip(TEXTS, shared.assign(TEXTS, 0), strict=True) if k == topic]
        assert all(
            10 * sum(part in text for text in texts) >= len(texts) for part in name.split(", ")
        )


def test_no_name_has_a_number_a_rare_phrase_a_plural_or_a_neighbours_phrase():
    cards = ["A card, order A12345, not fine, for the app"] * 20 + ["My cards, and the app"] * 19
    groups = [[*cards, "card of Ann Lee"], ["A refund in the app"] * 30]
    names = names_of(groups, "card cards a12345 app refund ann lee not")
    assert set(names[0].split(", ")) - {"app"} == {"card"}
    assert names[1].split(", ")[0] == "refund"
    assert str(names).count("app") == 1


def test_a_script_without_spaces_gets_whole_words():
    groups = [["这个洗发水很好", "我买的洗发水到了", "洗发水不错"] * 9, ["酒店很大"] * 20]
    assert names_of(groups, "洗发 发水 酒店", "xx") == {0: "洗发水", 1: "酒店"}


def test_an_ignored_word_is_in_no_name(shared):
    topics = TextModel(3, shared.preprocessor.nlp, stop_words=["england"]).fit(TEXTS)
    assert "England" not in str(topics.names)


def test_a_description_is_shown_and_never_saved(shared):
    for row in shared.table():
        assert row["description"] in TEXTS
        assert leading(shared)[row["topic"]] in row["description"]
    saved = saved_bytes(shared)
    assert b"had the" not in saved + pickle.dumps(shared)
    loaded = gensim_ot.load(io.BytesIO(saved))
    assert loaded.names == shared.names
    assert [row["description"] for row in loaded.table(texts=TEXTS)] == [
        row["description"] for row in shared.table()
    ]


@pytest.mark.filterwarnings("ignore:The dictionary's ids")
def test_a_name_leaves_the_file_with_its_word(topics):
    ids = topics.model.id2word.token2id
    topics.model.id2word.filter_tokens([i for word, i in ids.items() if "england" in word])
    saved = saved_bytes(topics.model)
    assert b"england" not in saved.lower()
    assert b"iPhone battery" in saved
    assert b"iPhone" not in saved_bytes(topics.model, ignore="id2word")


def test_an_update_names_only_what_is_new(shared, topics):
    topics.update(written(LATER) + [text.upper() for text in TEXTS], new_topics="add")
    assert topics.names[:3] == shared.names
    assert leading(topics)[3] == "Monaco Grand Prix"


def test_edits_rename_only_what_they_change(shared):
    first = leading(shared)
    assert shared.drop_topics([0]).names == shared.names[1:]
    merged = shared.merge_topics([[0, 2]])
    assert merged.names[1] == shared.names[1]
    assert set(merged.names[0].split(", ")) == {first[0], first[2]}
    again = merged.split_topic(0, TEXTS)
    assert again.names[1] == shared.names[1]
    assert sorted(leading(again)) == sorted(first)


def test_a_given_name_wins_and_can_be_taken_away(shared, topics):
    topics.rename_topics({0: shared.names[1]})
    assert len(set(topics.names)) == 3
    topics.rename_topics({0: None})
    assert topics.names == shared.names
