"""Saves a fitted preprocessor, with its pipeline inside.

The pipeline travels along because a name does not pin it down: it may be missing, retrained or
changed by the user. What cannot travel is code, so a trial text shows whether that has changed.
"""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from gensim_ot.storage import container, format1
from gensim_ot.storage.values import NeedsPickleError
from gensim_ot.text.lexicon import Lexicon
from gensim_ot.text.options import Options
from gensim_ot.text.phrases import Phrases
from gensim_ot.text.reading import Reader
from gensim_ot.text.recipe import Recipe, digest
from gensim_ot.text.trial import passes_trial, record_trial
from gensim_ot.text.unspaced import Unspaced, is_grammar
from gensim_ot.text.vetting import risks
from gensim_ot.text.words import WordRules

if TYPE_CHECKING:
    from spacy.language import Language

_KIND = "Preprocessor"
_TOKENIZER_PATTERNS = "prefix_search", "suffix_search", "infix_finditer", "token_match", "url_match"


def write(target: Any, options: Options, recipe: Recipe) -> None:
    """Save a fit, having checked that it comes back the same."""
    import spacy

    reader, lexicon = recipe.reader, recipe.lexicon
    phrases = recipe.phrases.all
    words = {*recipe.dictionary.token2id, *(word for phrase in phrases for word in phrase)}
    state: dict[str, Any] = {
        "format": container.FORMAT,
        "spacy": spacy.about.__version__,
        "options": asdict(options),
        "components": reader.components,
        "in_context": reader.in_context,
        "longest_piece": reader.longest_piece,
        "unspaced": asdict(reader.unspaced),
        "stop_words": sorted(lexicon.rules.stop_words),
        "tags": dict(sorted(lexicon.tags_for(words).items())),
        "phrases": list(map(list, phrases)),
        "dictionary": recipe.dictionary,
        "common": sorted(recipe.common),
        "trial": record_trial(lexicon, recipe.dictionary),
    }
    try:
        state["pipeline"] = _pack_pipeline(reader)
        copy = _rebuild_lexicon(state)
        if _tokenizer_traits(copy.reader.nlp) != _tokenizer_traits(reader.nlp):
            raise ValueError("its tokenizer comes back as another")
        if not passes_trial(copy, state["trial"]):
            raise ValueError("its copy reads text differently")
    except Exception as error:  # the user's components may raise anything
        raise ValueError(
            f"spaCy cannot save and restore this pipeline ({error}). Register a custom tokenizer "
            "with @spacy.registry.tokenizers and name it in the config, write regex flags inline "
            "as (?i), and give to_bytes and from_bytes to whatever has state."
        ) from error
    container.write(target, _KIND, state)


def read(path: Any, trusted: bool) -> tuple[Options, Recipe]:
    """Rebuild a fit, or refuse if it would not read text as it did."""
    import spacy

    source, state = _read_state(path, trusted)
    if "format" not in state:
        state = _migrated(state)
    if not trusted and (found := risks(_config(state), state["pipeline"]["unneeded"])):
        raise _untrusted(source, ", ".join(found))
    cure = (
        "Import the same code for its custom components first, and use the spaCy that saved it "
        f"({state['spacy']}; this is {spacy.about.__version__}), or fit again."
    )
    try:
        lexicon = _rebuild_lexicon(state)
        unchanged = passes_trial(lexicon, state["trial"])
    except Exception as error:
        raise ValueError(f"The pipeline in {source} cannot be rebuilt. {cure}\n{error}") from error
    if not unchanged:
        raise ValueError(f"The pipeline in {source} no longer reads text as it did. {cure}")
    phrases, common = Phrases(map(tuple, state["phrases"])), frozenset(state["common"])
    recipe = Recipe(lexicon, phrases, state["dictionary"], state.get("rare", {}), common)
    return Options(**state["options"]), recipe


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
    """Return a state of format 1 or 2 without the words that it had no need to spell out."""
    stop_words, phrases = set(state["stop_words"]), set(map("_".join, state["phrases"]))
    if state["unspaced"]["pairs"] and state["options"]["stop_words"] is None:
        stop_words = {word for word in stop_words if not is_grammar(word)}  # now a rule
    stop_words |= phrases.intersection(state["common"])  # they go on hiding their words
    return state | {"stop_words": stop_words, "common": map(digest, state["common"])}


def _untrusted(source: str, needs: str) -> ValueError:
    return ValueError(
        f"{source} needs {needs}, which could run any code. If you trust the file, open it with "
        "Preprocessor.load(path)."
    )


def _pack_pipeline(reader: Reader) -> dict[str, Any]:
    nlp, strings = reader.nlp, reader.nlp.vocab.strings
    unneeded = [name for name in nlp.component_names if name not in reader.components]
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
    choices = state["in_context"], state["longest_piece"], Unspaced(**state["unspaced"])
    rules = WordRules.of(options, frozenset(state["stop_words"]), nlp.lang or "")
    return Lexicon(Reader(nlp, state["components"], *choices), rules, state["tags"])


def _tokenizer_traits(nlp: Language) -> list[Any]:
    """Return what spaCy loses without a word: a class that was swapped in, and regex flags."""
    methods = (getattr(nlp.tokenizer, name, None) for name in _TOKENIZER_PATTERNS)
    return [type(nlp.tokenizer), *(getattr(method, "__self__", None) for method in methods)]
