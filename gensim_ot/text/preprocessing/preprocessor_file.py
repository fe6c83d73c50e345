"""Saves a fitted preprocessor with its spaCy pipeline inside, and opens it again.

The pipeline travels along because a name does not pin it down: it may be missing, retrained or
changed by the user. What cannot travel is code, so two test texts show whether that has changed.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, replace
from functools import cache
from importlib import metadata
from typing import TYPE_CHECKING, Any

from gensim_ot.storage import container, format1
from gensim_ot.storage.values import NeedsPickleError
from gensim_ot.text.preprocessing.language_rules import LanguageRules, saved_rules
from gensim_ot.text.preprocessing.options import PreprocessorOptions
from gensim_ot.text.preprocessing.phrase_matching import Phrases
from gensim_ot.text.preprocessing.reading import ReaderSettings, TokenReader, UnbuiltPipeline
from gensim_ot.text.preprocessing.stop_words import is_particle
from gensim_ot.text.preprocessing.tagging import Lexicon
from gensim_ot.text.preprocessing.vocabulary import Vocabulary, digest
from gensim_ot.text.preprocessing.words import WordRules

if TYPE_CHECKING:
    from spacy.language import Language

State = dict[str, Any]  # what a file holds

_KIND = "Preprocessor"
_TOKENIZER_PATTERNS = "prefix_search", "suffix_search", "infix_finditer", "token_match", "url_match"

# The two test texts are this sentence, and about so many of the dictionary's words.
_TEST_SENTENCE = (
    "The geese weren't flying (yet) to New York's well-known cafés, and/or U.S. #towns_2;\n"
    'so "Dr. Smith" wrote: rockets,ships...orbited!'
)
_TEST_WORDS = 1000
_FORMAT_2_AGREEMENT = 0.8  # the share of its test words that must still be read alike

# By key of a spaCy config: a pattern for the values that are safe in a file from anyone.
# These read only MessagePack, JSON and arrays. The Vietnamese tokenizer and pkuseg unpickle, as
# transformers and the gensim_ot component may.
_NOTHING = "(?!)"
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
    "source": _NOTHING,
}


# Saving


def write(target: Any, vocabulary: Vocabulary) -> None:
    """Save a fit, having checked that it comes back the same."""
    reader = vocabulary.lexicon.reader
    state = _state_without_pipeline(vocabulary)
    try:
        state["pipeline"] = _packed_pipeline(reader)
        nlp = _rebuild_pipeline(state)
        if _tokenizer_traits(nlp) != _tokenizer_traits(reader.nlp):
            raise ValueError("its tokenizer comes back as another")
        if not reader.settings.components and not _risks_of(state):
            state["language"] = saved_rules(nlp)
        if not _reads_as_saved(_lexicon(state, lambda: nlp), state["check"]):
            raise ValueError("its copy reads text differently")
    except Exception as error:  # the user's components may raise anything
        raise ValueError(
            f"spaCy cannot save and restore this pipeline ({error}). Register a custom tokenizer "
            "with @spacy.registry.tokenizers and name it in the config, write regex flags inline "
            "as (?i), and give to_bytes and from_bytes to whatever has state."
        ) from error
    container.write(target, _KIND, state)


def _state_without_pipeline(vocabulary: Vocabulary) -> State:
    """Return what is saved of a fit. It has no word of the texts but the dictionary's."""
    import spacy

    lexicon = vocabulary.lexicon
    rules = lexicon.rules
    phrases = vocabulary.phrases.all
    terms = list(vocabulary.dictionary.token2id)
    words_of_phrases = {word for phrase in phrases for word in phrase}
    words = words_of_phrases.union(terms)
    forms = {form: usual for form, usual in (rules.forms or {}).items() if usual in words}
    lexicon = Lexicon(lexicon.reader, replace(rules, forms=forms), lexicon.tags)

    step = len(terms) // _TEST_WORDS + 1
    test_texts = [_TEST_SENTENCE, " ".join(terms[::step]).replace("_", " ")]
    return {
        "spacy": spacy.about.__version__,
        "options": asdict(rules.options),
        "settings": lexicon.reader.settings._asdict(),
        "stop_words": sorted(rules.stop_words),
        "negators": sorted(rules.negators),
        "modifiers": sorted(rules.modifiers),
        "forms": forms,
        "tags": lexicon.tags_of(words),
        "phrases": list(map(list, phrases)),
        "dictionary": vocabulary.dictionary,
        "common": sorted(vocabulary.common),
        "check": {"texts": test_texts, "words": _words_of(test_texts, lexicon), "least_share": 1.0},
    }


def _packed_pipeline(reader: TokenReader) -> State:
    """Return a pipeline's config, and the data of the components that words depend on."""
    nlp = reader.nlp
    strings = nlp.vocab.strings
    unneeded = [name for name in nlp.component_names if name not in reader.settings.components]
    return {
        "config": nlp.config.to_str(interpolate=False),
        "unneeded": unneeded,
        # spaCy's store of strings has every word that it has met, in their order.
        "data": nlp.to_bytes(exclude=[*unneeded, "config.cfg", "strings"]),
        "vector_words": [strings[key] for key in nlp.vocab.vectors.key2row if key in strings],
    }


def _tokenizer_traits(nlp: Language) -> list[Any]:
    """Return what spaCy loses silently in saving: a tokenizer's class, and its patterns' flags."""
    methods = [getattr(nlp.tokenizer, name, None) for name in _TOKENIZER_PATTERNS]
    patterns = [getattr(method, "__self__", None) for method in methods]
    return [type(nlp.tokenizer), *patterns]


# Opening


def read(path: Any, trusted: bool) -> Vocabulary:
    """Rebuild a fit, or refuse if it would not read text as it did."""
    name, state = _read_state(path, trusted)
    if "settings" not in state:
        state = _from_format_2(state)

    @cache
    def build() -> Language:
        risks = [] if trusted else _risks_of(state)
        if risks:
            raise _untrusted_error(name, ", ".join(risks))
        try:
            return _rebuild_pipeline(state)
        except Exception as error:  # the user's components may raise anything
            raise _unusable_error(name, state, "cannot be rebuilt", error) from error

    if not state.get("language"):
        build()
    try:
        lexicon = _lexicon(state, build)
        is_unchanged = _reads_as_saved(lexicon, state["check"])
    except Exception as error:
        raise _unusable_error(name, state, "cannot be rebuilt", error) from error
    if not is_unchanged:
        raise _unusable_error(name, state, "no longer reads text as it did")
    return Vocabulary(
        lexicon=lexicon,
        learned_phrases=Phrases(map(tuple, state["phrases"])),
        dictionary=state["dictionary"],
        common=frozenset(state["common"]),
        rare=state.get("rare", {}),
    )


def _read_state(path: Any, trusted: bool) -> tuple[str, State]:
    """Return a file's name for messages, and what it holds."""
    with container.reading(path) as file:
        if file.prefix.startswith(format1.PREPROCESSOR_MARK):
            return file.name, format1.read_preprocessor(file)
        if file.is_container:
            try:
                kind, state = file.read(trusted)
            except NeedsPickleError as error:
                raise _untrusted_error(file.name, f"a pickle of {error}") from None
            if kind == _KIND:
                return file.name, state
    raise ValueError(
        f"{file.name} is damaged, or not a saved Preprocessor. Open a model with gensim_ot.load."
    )


def _from_format_2(state: State) -> State:
    """Bring a state of format 2 up to date.

    Its dictionary knows only the words of its own time, so it keeps that time's way of reading.
    """
    stop_words = set(state["stop_words"])
    if state["unspaced"]["pairs"] and state["options"]["stop_words"] is None:
        stop_words = {word for word in stop_words if not is_particle(word)}  # a rule drops these
    phrase_names = set(map("_".join, state["phrases"]))
    stop_words |= phrase_names.intersection(state["common"])  # they go on hiding their words

    settings = {
        "components": state["components"],
        "in_context": state["in_context"],
        "longest_piece": state["longest_piece"],
        "cleaning": ["html", "noise", "accents"],
        "dotted_names": False,
        **state["unspaced"],
    }
    # Its tokens differed a little, most of all in the odd sentence that comes first.
    check = {
        "texts": state["trial"]["texts"][1:],
        "words": state["trial"]["words"][1:],
        "least_share": _FORMAT_2_AGREEMENT,
    }
    return state | {
        "settings": settings,
        "stop_words": stop_words,
        "negators": [],
        "modifiers": [],
        "common": list(map(digest, state["common"])),
        "check": check,
    }


def _risks_of(state: State) -> list[str]:
    """Name the parts of a pipeline whose building could run any code but spaCy's own."""
    config = _config(state)
    unneeded = state["pipeline"]["unneeded"]
    components = {key: part for key, part in config["components"].items() if key not in unneeded}
    return sorted(set(_risks([config["nlp"], components])))


def _risks(config: Any) -> Iterator[str]:
    """Name what a part of an interpolated config would build, beyond the harmless parts."""
    if isinstance(config, Mapping):
        for key, value in config.items():
            names_code = key in _HARMLESS or key.startswith("@")
            if names_code and not re.fullmatch(_HARMLESS.get(key, _NOTHING), str(value)):
                yield f"{key} = {value!r}"
            yield from _risks(value)
    elif isinstance(config, (list, tuple)):
        for value in config:
            yield from _risks(value)


def _untrusted_error(name: str, needs: str) -> ValueError:
    return ValueError(
        f"{name} needs {needs}, which could run any code. If you trust the file, open it with "
        "its class's load(path, trusted=True)."
    )


def _unusable_error(name: str, state: State, problem: str, cause: object = "") -> ValueError:
    return ValueError(
        f"The pipeline in {name} {problem}. Import the same code for its custom components first, "
        f"and use the spaCy that saved it ({state['spacy']}; this is "
        f"{metadata.version('spacy')}), or fit again.\n{cause}".rstrip()
    )


def _config(state: State) -> Any:
    from spacy import util

    return util.load_config_from_str(state["pipeline"]["config"], interpolate=True)


def _rebuild_pipeline(state: State) -> Language:
    from spacy import util

    pipeline = state["pipeline"]
    nlp = util.load_model_from_config(_config(state), exclude=pipeline["unneeded"], auto_fill=True)
    for word in pipeline.get("vector_words", ()):
        nlp.vocab.strings.add(word)
    nlp.from_bytes(pipeline["data"])
    for name in nlp.disabled:  # the user may have disabled some while it was saved
        nlp.enable_pipe(name)
    return nlp


def _lexicon(state: State, build: Callable[[], Language]) -> Lexicon:
    """Restore the way of reading. If the language's rules suffice, the pipeline is built later."""
    language = state.get("language")
    nlp = UnbuiltPipeline(LanguageRules.from_saved(language), build) if language else build()
    reader = TokenReader(nlp, ReaderSettings(**state["settings"]))
    rules = WordRules(
        options=PreprocessorOptions(**state["options"]),
        language=reader.language.code,
        stop_words=frozenset(state["stop_words"]),
        negators=frozenset(state["negators"]),
        modifiers=frozenset(state["modifiers"]),
        forms=state.get("forms"),
    )
    return Lexicon(reader, rules, state["tags"])


# The test texts


def _words_of(texts: list[str], lexicon: Lexicon) -> list[list[str]]:
    """Read some texts without the saved tags, so that the components are tried too."""
    untagged = Lexicon(lexicon.reader, lexicon.rules, tags={})
    words = untagged.words(lexicon.reader.read_batch(texts))
    return words.keep_entries(words.entries > 0).tolist()


def _reads_as_saved(lexicon: Lexicon, check: State) -> bool:
    """Tell whether the test texts are read as they were when the file was saved."""
    words_by_text = _words_of(check["texts"], lexicon)
    if check["least_share"] == 1:
        return words_by_text == check["words"]
    for words, saved_words in zip(words_by_text, check["words"], strict=True):
        shared = Counter(words) & Counter(saved_words)
        if shared.total() < check["least_share"] * len(saved_words):
            return False
    return True
