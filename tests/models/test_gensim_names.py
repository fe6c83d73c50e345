"""`gensim_ot.LdaModel` and `gensim_ot.LdaMulticore`, for scripts that change only their import."""

import copy
import inspect
import pickle
import re

import gensim.models
import numpy as np
import pytest
from planted import themes_of

import gensim_ot

NAMES = ["LdaModel", "LdaMulticore"]

# For each argument, a value that is no default, and no other argument's.
VALUES = {
    "num_topics": 3,
    "workers": 2,
    "chunksize": 17,
    "passes": 40,
    "batch": True,
    "update_every": 5,
    "eval_every": 7,
    "iterations": 33,
    "gamma_threshold": 0.004,
    "minimum_probability": 0.02,
    "minimum_phi_value": 0.03,
    "per_word_topics": True,
    "callbacks": [],
    "dtype": np.float64,
}

SCRIPT = """
from {package} import {name}

lda = {name}(corpus, 4, dictionary, chunksize=50, passes=20, alpha="symmetric", random_state=1)
lda.update(corpus[:40])
lda.save(path)
lda = {name}.load(path)
result = [
    lda.print_topics(2, 3),
    lda.show_topic(0, 2),
    lda[corpus[0]][:1],
    lda.get_document_topics(corpus[1], minimum_probability=0),
    lda.get_topics().shape,
    lda.top_topics(corpus, topn=2),
    float(lda.log_perplexity(corpus)),
    str(lda),
]
"""


@pytest.fixture(scope="module", params=NAMES)
def lda(request, planted):
    cls = getattr(gensim_ot, request.param)
    return cls(planted.corpus, 4, planted.dictionary, random_state=0)


def outline(value):
    """The types and lengths of a result, without its values."""
    if isinstance(value, list | tuple):
        return type(value), [outline(item) for item in value]
    return int if isinstance(value, np.integer) else type(value)  # gensim gives either kind


@pytest.mark.parametrize("name", NAMES)
def test_positional_arguments_are_in_gensims_order(name, planted):
    parameters = inspect.signature(getattr(gensim.models, name)).parameters
    given = VALUES | {"id2word": planted.dictionary, "random_state": 9, "decay": 0.6, "offset": 2}
    given |= {"alpha": "asymmetric", "eta": "auto"}
    arguments = [given.get(key, parameter.default) for key, parameter in parameters.items()]
    with pytest.warns(gensim_ot.GensimOtWarning) as caught:
        model = getattr(gensim_ot, name)(*arguments)
    assert [str(warning.message).split()[0] for warning in caught] == ["alpha", "decay"]
    for key in parameters.keys() & {*VALUES, "id2word", "decay", "offset"}:
        assert getattr(model, key) == given[key], key
    same_seed = gensim_ot.OTLdaModel(None, 3, planted.dictionary, random_state=9)
    assert model.random_state.randint(10**9) == same_seed.random_state.randint(10**9)


@pytest.mark.parametrize("name", NAMES)
def test_a_script_runs_with_only_its_import_changed(name, planted, tmp_path):
    def run(package, name):
        path = str(tmp_path / package)
        variables = {"corpus": planted.corpus, "dictionary": planted.dictionary, "path": path}
        exec(SCRIPT.format(package=package, name=name), variables)
        return variables

    ours = run("gensim_ot", name)
    theirs = run("gensim.models", "LdaModel")  # LdaMulticore answers alike, but starts processes
    for our_result, their_result in zip(ours["result"], theirs["result"], strict=True):
        assert outline(our_result) == outline(their_result)
    assert set(themes_of(ours["lda"])) == {0, 1, 2, 3}


@pytest.mark.parametrize("name", NAMES)
def test_help_names_each_of_gensims_arguments(name):
    described = re.findall(r"\w+", getattr(gensim_ot, name).__doc__)
    assert set(inspect.signature(getattr(gensim.models, name)).parameters) <= set(described)


def test_diff_shows_gensims_arguments_and_passes_them_on(lda):
    def defaults(call):
        return [(name, each.default) for name, each in inspect.signature(call).parameters.items()]

    assert defaults(gensim_ot.LdaModel.diff) == defaults(gensim.models.LdaModel.diff)
    arguments = lda, "jaccard", 20, 2, False, True, False
    for ours, theirs in zip(
        lda.diff(*arguments), gensim.models.LdaModel.diff(lda, *arguments), strict=True
    ):
        assert ours.tolist() == theirs.tolist()


def test_each_fits_what_otldamodel_fits(lda, planted):
    expected = gensim_ot.OTLdaModel(planted.corpus, 4, planted.dictionary, random_state=0)
    np.testing.assert_array_equal(lda.get_topics(), expected.get_topics())
    assert isinstance(lda, gensim.models.LdaModel)


def test_ldamulticore_takes_our_own_arguments_too(planted):
    model = gensim_ot.LdaMulticore(planted.corpus, 4, planted.dictionary, seed_topics=[["t2w0"]])
    assert themes_of(model)[0] == 2


LOADERS = {
    "gensim_ot.load": gensim_ot.load,
    "our LdaModel": gensim_ot.LdaModel.load,
    "our LdaMulticore": gensim_ot.LdaMulticore.load,
    "gensim's LdaModel": gensim.models.LdaModel.load,
    "gensim's LdaMulticore": gensim.models.LdaMulticore.load,
}


@pytest.mark.parametrize("load", LOADERS.values(), ids=LOADERS)
def test_every_way_of_loading_gives_the_saved_class_and_answers(lda, planted, tmp_path, load):
    path = str(tmp_path / "model")
    lda.save(path)
    loaded = load(path)
    assert type(loaded) is type(lda)
    np.testing.assert_array_equal(loaded.transform(planted.corpus), lda.transform(planted.corpus))


def test_another_kind_of_model_is_not_loaded_in_its_place(lda, planted, tmp_path):
    gensim_ot.StcModel(None, 4, planted.dictionary).save(tmp_path / "model")
    with pytest.raises(TypeError, match=r"Open it with StcModel\.load"):
        type(lda).load(tmp_path / "model")


def test_it_is_updated_edited_and_refitted_as_its_own_class(lda, planted):
    model = pickle.loads(pickle.dumps(copy.deepcopy(lda)))
    model.update(planted.corpus[:40])
    assert model.num_updates == 160
    merged = model.merge_topics([[0, 1]])
    split = merged.split_topic(0, planted.corpus)
    refitted = merged.refit(planted.corpus, num_topics=4)
    assert merged.num_topics == 3
    assert set(themes_of(split)) == set(themes_of(refitted)) == {0, 1, 2, 3}
    assert {type(each) for each in (model, merged, split, refitted)} == {type(lda)}
