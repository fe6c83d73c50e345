"""Saves a fitted preprocessor, with its pipeline inside.

The pipeline travels along because a name does not pin it down: it may be missing, retrained or
changed by the user. What cannot travel is code, so two test texts show whether that has changed.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from gensim_ot.storage import container, format1
from gensim_ot.storage.values import NeedsPickleError
from gensim_ot.text.preprocessing.options import Options
from gensim_ot.text.preprocessing.phrases import Phrases
from gensim_ot.text.preprocessing.reading import Reader, Settings
from gensim_ot.text.preprocessing.tagging import Lexicon
from gensim_ot.text.preprocessing.vocabulary import Vocabulary, digest
from gensim_ot.text.preprocessing.words import WordRules, is_particle

if TYPE_CHECKING:
    from spacy.language import Language

_KIND = "Preprocessor"
_TOKENIZER_PATTERNS = "prefix_search", "suffix_search", "infix_finditer", "token_match", "url_match"
_WORD_LISTS = "stop_words", "negators", "modifiers"
_TEST_WORDS = 1000
_SENTENCE = (
    "The geese weren't flying (yet) to New York's well-known cafés, and/or U.S. #towns_2;\n"
    'so "Dr. Smith" wrote: rockets,ships...orbited!'
)
# These read only MessagePack, JSON and arrays. The Vietnamese tokenizer and pkuseg unpickle, as
# transformers and the gensim_ot component may.
_HARMLESS = {
    "factory": "tok2vec|tagger|morphologizer|attribute_ruler|lemmatizer|trainable_lemmatizer|"
    "parser|senter|sentencizer|ner|entity_ruler|merge_entities|merge_noun_chunks|merge_subtokens",
    "@tokenizers": r"spacy\.(Tokenizer\.v1|zh\.ChineseTokenizer|ja\.JapaneseTokenizer|"
    r"ko\.KoreanTokenizer|th\.ThaiTokenizer)",
    "@architectures": r"spacy\.(Tok2Vec|Tok2VecListener|HashEmbedCNN|MultiHashEmbed|CharacterEmbed|"
    r"MaxoutWindowEncoder|MishWindowEncoder|Tagger|TransitionBasedParser)\.v\d",
    "@scorers": r"spacy\.\w+\.v\d",
    "@vectors": r"spacy\.Vectors\.v1",
    "segmenter": "char|jieba",
    "lang": "[a-z]{2,3}",
    "source": "(?!)",
}


def write(target: Any, vocabulary: Vocabulary) -> None:
    """Save a fit, having checked that it comes back the same."""
    import spacy

    lexicon, phrases = vocabulary.lexicon, vocabulary.phrases.all
    reader, words = lexicon.reader, list(vocabulary.dictionary.token2id)
    # The dictionary's own words, so that no training text is kept.
    texts = [_SENTENCE, " ".join(words[:: len(words) // _TEST_WORDS + 1]).replace("_", " ")]
    state: dict[str, Any] = {
        "spacy": spacy.about.__version__,
        "options": asdict(lexicon.rules.options),
        "settings": reader.settings._asdict(),
        **{name: sorted(getattr(lexicon.rules, name)) for name in _WORD_LISTS},
        "tags": lexicon.tags_of({*words, *(word for phrase in phrases for word in phrase)}),
        "phrases": list(map(list, phrases)),
        "dictionary": vocabulary.dictionary,
        "common": sorted(vocabulary.common),
        "check": {"texts": texts, "words": _words(lexicon, texts), "least_share": 1.0},
    }
    try:
        state["pipeline"] = _pack_pipeline(reader)
        copy = _rebuild_lexicon(state)
        if _tokenizer_traits(copy.reader.nlp) != _tokenizer_traits(reader.nlp):
            raise ValueError("its tokenizer comes back as another")
        if not _passes(copy, **state["check"]):
            raise ValueError("its copy reads text differently")
    except Exception as error:  # the user's components may raise anything
        raise ValueError(
            f"spaCy cannot save and restore this pipeline ({error}). Register a custom tokenizer "
            "with @spacy.registry.tokenizers and name it in the config, write regex flags inline "
            "as (?i), and give to_bytes and from_bytes to whatever has state."
        ) from error
    container.write(target, _KIND, state)


def read(path: Any, trusted: bool) -> Vocabulary:
    """Rebuild a fit, or refuse if it would not read text as it did."""
    import spacy

    source, state = _read_state(path, trusted)
    if "settings" not in state:
        state = _migrated(state)
    if not trusted:
        config, unneeded = _config(state), state["pipeline"]["unneeded"]
        components = {name: c for name, c in config["components"].items() if name not in unneeded}
        if risks := sorted(set(_risks([config["nlp"], components]))):
            raise _untrusted(source, ", ".join(risks))
    cure = (
        "Import the same code for its custom components first, and use the spaCy that saved it "
        f"({state['spacy']}; this is {spacy.about.__version__}), or fit again."
    )
    try:
        lexicon = _rebuild_lexicon(state)
        unchanged = _passes(lexicon, **state["check"])
    except Exception as error:
        raise ValueError(f"The pipeline in {source} cannot be rebuilt. {cure}\n{error}") from error
    if not unchanged:
        raise ValueError(f"The pipeline in {source} no longer reads text as it did. {cure}")
    phrases, common = Phrases(map(tuple, state["phrases"])), frozenset(state["common"])
    return Vocabulary(lexicon, phrases, state["dictionary"], common, state.get("rare", {}))


def _read_state(path: Any, trusted: bool) -> tuple[str, dict[str, Any]]:
    with container.reading(path) as file:
        if file.prefix.startswith(format1.PREPROCESSOR_MARK):
            return file.name, format1.read_preprocessor(file)
        try:
            kind, state = file.read(trusted) if file.is_container else (None, {})
        except NeedsPickleError as error:
            raise _untrusted(file.name, f"a pickle of {error}") from None
    if kind != _KIND:
        raise ValueError(
            f"{file.name} is damaged, or not a saved Preprocessor. "
            "Open a model with gensim_ot.load."
        )
    return file.name, state


def _migrated(state: dict[str, Any]) -> dict[str, Any]:
    """Bring up a state of format 2. Its dictionary knows only the words of its own time."""
    stop_words, phrases = set(state["stop_words"]), set(map("_".join, state["phrases"]))
    if state["unspaced"]["pairs"] and state["options"]["stop_words"] is None:
        stop_words = {word for word in stop_words if not is_particle(word)}  # now a rule
    stop_words |= phrases.intersection(state["common"])  # they go on hiding their words
    settings = {name: state[name] for name in ("components", "in_context", "longest_piece")}
    settings |= {"cleaning": ["html", "noise", "accents"], "dotted_names": False}
    # Its tokens differed a little, most of all in the odd sentence that comes first.
    check = {name: state["trial"][name][1:] for name in ("texts", "words")} | {"least_share": 0.8}
    return state | {
        "settings": settings | state["unspaced"],
        **{"stop_words": stop_words, "negators": [], "modifiers": []},
        "common": map(digest, state["common"]),
        "check": check,
    }


def _words(lexicon: Lexicon, texts: list[str]) -> list[list[str]]:
    untagged = Lexicon(lexicon.reader, lexicon.rules, {})  # so that the components are tried too
    words = untagged.words(lexicon.reader.read_batch(texts))
    return words.only(words.entries > 0).tolist()


def _passes(lexicon: Lexicon, texts: list[str], words: list[list[str]], least_share: float) -> bool:
    """Tell whether the test texts are read as they were."""
    found = _words(lexicon, texts)
    if least_share == 1:
        return found == words
    pairs = zip(map(Counter, found), map(Counter, words), strict=True)
    return all((now & then).total() >= least_share * then.total() for now, then in pairs)


def _risks(value: Any) -> Iterator[str]:
    """Name what an interpolated config would build, beyond spaCy's own harmless parts."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            is_checked = key in _HARMLESS or key.startswith("@")
            if is_checked and not re.fullmatch(_HARMLESS.get(key, "(?!)"), str(item)):
                yield f"{key} = {item!r}"
            yield from _risks(item)
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from _risks(item)


def _untrusted(source: str, needs: str) -> ValueError:
    return ValueError(
        f"{source} needs {needs}, which could run any code. If you trust the file, open it with "
        "its class's load(path, trusted=True)."
    )


def _pack_pipeline(reader: Reader) -> dict[str, Any]:
    nlp, strings = reader.nlp, reader.nlp.vocab.strings
    unneeded = [name for name in nlp.component_names if name not in reader.settings.components]
    return {
        "config": nlp.config.to_str(interpolate=False),
        "unneeded": unneeded,
        # spaCy's store of strings has every word that it has met, in their order.
        "data": nlp.to_bytes(exclude=[*unneeded, "config.cfg", "strings"]),
        "vector_words": [strings[key] for key in nlp.vocab.vectors.key2row if key in strings],
    }


def _config(state: dict[str, Any]) -> Any:
    from spacy import util

    return util.load_config_from_str(state["pipeline"]["config"], interpolate=True)


def _rebuild_lexicon(state: dict[str, Any]) -> Lexicon:
    from spacy import util

    pipeline, options = state["pipeline"], Options(**state["options"])
    nlp = util.load_model_from_config(_config(state), exclude=pipeline["unneeded"], auto_fill=True)
    for word in pipeline.get("vector_words", ()):
        nlp.vocab.strings.add(word)
    nlp.from_bytes(pipeline["data"])
    for name in nlp.disabled:  # while it was being saved
        nlp.enable_pipe(name)
    rules = WordRules(options, nlp.lang or "", *(frozenset(state[name]) for name in _WORD_LISTS))
    return Lexicon(Reader(nlp, Settings(**state["settings"])), rules, state["tags"])


def _tokenizer_traits(nlp: Language) -> list[Any]:
    """Return what spaCy loses without a word: a class that was swapped in, and regex flags."""
    methods = (getattr(nlp.tokenizer, name, None) for name in _TOKENIZER_PATTERNS)
    return [type(nlp.tokenizer), *(getattr(method, "__self__", None) for method in methods)]
