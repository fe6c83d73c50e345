"""Runs texts through the cleaning, the tokenizer and spaCy's components, in batches."""

from __future__ import annotations

import multiprocessing
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from gensim_ot.core.messages import Progress
from gensim_ot.core.workers import in_order
from gensim_ot.text.memo import memoized
from gensim_ot.text.preprocessing.cleaning import USUAL_STEPS, choose_steps, clean
from gensim_ot.text.preprocessing.language_codes import MIXED
from gensim_ot.text.preprocessing.language_rules import LanguageRules
from gensim_ot.text.preprocessing.options import PreprocessorOptions
from gensim_ot.text.preprocessing.pipelines import needed_components, needs_context
from gensim_ot.text.preprocessing.sequences import Sequences
from gensim_ot.text.preprocessing.tokenizer import Tokenizer
from gensim_ot.text.preprocessing.tokens import Token, tokens_of
from gensim_ot.text.preprocessing.unspaced import are_segmented, cut_unspaced

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

# So many characters take a few seconds to tag, which is no more than the smallest sample takes.
_SMALL_CORPUS = 250_000
# In characters. Far under spaCy's max_length, it bounds a batch's memory, and suits the Japanese
# tokenizer.
_LONGEST_PIECE = 10_000
_BATCH_SIZE = 64  # texts
_LONGEST_CACHED = 24  # characters; a longer chunk, such as a Chinese sentence, seldom comes again

ChunksByText = list[list[str]]


class ReaderSettings(NamedTuple):
    """What a fit chooses before it reads. The names are part of the saved format.

    Attributes
    ----------
    components : sequence of str
        The spaCy components that run. Any that are added to the pipeline later do not.
    in_context : bool
        Whether they see every text. If not, the tokens come out untagged.
    longest_piece : int
        The most characters of a text that spaCy gets at once.
    pairs, segmented : bool
        How scripts without spaces are cut: see `cut_unspaced`.
    cleaning : sequence of str
        The names of the cleaning steps.
    dotted_names : bool
        Whether a name such as Node.js is one word.
    """

    components: Sequence[str]
    in_context: bool
    longest_piece: int
    pairs: bool
    segmented: bool
    cleaning: Sequence[str] = USUAL_STEPS
    dotted_names: bool = True


def choose_settings(
    nlp: Language, options: PreprocessorOptions, texts: Iterator[str]
) -> tuple[ReaderSettings, Iterator[str]]:
    """Choose how to read a corpus, by its first texts. Also return all its texts again."""
    first_texts = []
    characters = 0
    for text in texts:
        first_texts.append(text)
        characters += len(text)
        if characters > _SMALL_CORPUS:
            break

    components = needed_components(nlp, options)
    can_sample = bool(components) and not needs_context(nlp, components)
    if options.tagging == "sample" and components and not can_sample:
        raise ValueError(
            f"tagging='sample' cannot be used with this pipeline: its tokenizer, or one of "
            f"{list(components)}, needs each word's context. Leave tagging out."
        )
    if options.tagging == "auto":
        wants_sample = characters > _SMALL_CORPUS
    else:
        wants_sample = options.tagging == "sample"

    settings = ReaderSettings(
        components=components,
        in_context=not (can_sample and wants_sample),
        longest_piece=min(nlp.max_length, _LONGEST_PIECE),
        pairs=nlp.lang == MIXED,
        segmented=are_segmented(first_texts),
        cleaning=choose_steps(first_texts),
    )
    return settings, chain(first_texts, texts)


class UnbuiltPipeline(NamedTuple):
    """A saved pipeline that has no component to run, and so may never be needed."""

    language: LanguageRules
    build: Callable[[], Language]


class TokenReader:
    """Turns raw texts into tokens."""

    def __init__(self, nlp: Language | UnbuiltPipeline, settings: ReaderSettings) -> None:
        language = nlp.language if isinstance(nlp, UnbuiltPipeline) else LanguageRules.of(nlp)
        self.language = language
        self.settings = settings
        self._nlp = nlp
        self._tokenizer = Tokenizer(language, settings.dotted_names)
        self._tags_every_text = bool(settings.components) and settings.in_context
        self._needs_spacy = self._tags_every_text or language.segmenter is not None
        self._cuts_unspaced = settings.pairs or language.splits_characters
        self._cached_split = memoized(self._split)

    @property
    def nlp(self) -> Language:
        """The spaCy pipeline."""
        if isinstance(self._nlp, UnbuiltPipeline):
            self._nlp = self._nlp.build()
        return self._nlp

    def read_uncached(self, texts: Iterator[str], workers: int, progress: Progress) -> Sequences:
        """Do as `read_all` does, and cache no chunk: most of a fit's never come again."""
        batches = self._chunks_in_batches(texts, workers, progress)
        chunks = Sequences.of(chain.from_iterable(batches))
        return chunks.expanded(map(self._split, chunks.strings))

    def read_all(self, texts: Iterator[str], workers: int, progress: Progress) -> Sequences:
        """Return the tokens of all the texts."""
        return self._tokens(chain.from_iterable(self._chunks_in_batches(texts, workers, progress)))

    def read_in_batches(
        self, texts: Iterator[str], workers: int, progress: Progress
    ) -> Iterator[Sequences]:
        """Yield the tokens of a few texts at a time."""
        return map(self._tokens, self._chunks_in_batches(texts, workers, progress))

    def read_batch(self, texts: Sequence[str]) -> Sequences:
        """Return the tokens of a few texts."""
        return self._tokens(self._chunks(texts))

    def annotate(self, docs: Iterable[Doc], batch_size: int = _BATCH_SIZE) -> Iterator[list[Token]]:
        """Run the fit's components, even if the pipeline has disabled them, and yield tokens."""
        names = self.settings.components
        missing = [name for name in names if name not in self.nlp.component_names]
        if missing:
            raise ValueError(
                f"The spaCy components {missing} were removed after the Preprocessor was fitted, "
                "so text would be read differently. Restore them, or fit again."
            )
        for component in map(self.nlp.get_pipe, names):
            pipe = getattr(component, "pipe", None)
            docs = pipe(docs, batch_size=batch_size) if pipe else map(component, docs)
        return map(tokens_of, docs)

    def _chunks(self, texts: Sequence[str]) -> ChunksByText:
        """Return each text's chunks. If it is tagged in context, they are its finished tokens."""
        cleaned = [clean(text, self.settings.cleaning) for text in texts]
        if not self._needs_spacy:
            return list(map(self._tokenizer.chunks, cleaned))

        pieces_by_text = [list(_pieces(text, self.settings.longest_piece)) for text in cleaned]
        all_pieces = chain.from_iterable(pieces_by_text)
        if self._tags_every_text:
            chunks_by_piece = self.annotate(
                self._tokenizer.make_doc(self.nlp.vocab, piece) for piece in all_pieces
            )
        else:
            chunks_by_piece = map(self._tokenizer.chunks, all_pieces)
        return [
            list(chain.from_iterable(islice(chunks_by_piece, len(pieces))))
            for pieces in pieces_by_text
        ]

    def _tokens(self, batch: Iterable[list[str]]) -> Sequences:
        """Split a batch's chunks, and remember the short ones for later batches."""
        chunks = Sequences.of(batch)
        return chunks.expanded(
            self._cached_split(chunk) if len(chunk) <= _LONGEST_CACHED else self._split(chunk)
            for chunk in chunks.strings
        )

    def _split(self, chunk: str) -> Sequence[Token]:
        """Return a chunk's tokens."""
        tokens = (chunk,) if self._tags_every_text else self._tokenizer.split(chunk)
        if not self._cuts_unspaced:
            return tokens
        pairs = self.settings.pairs
        segmented = self.settings.segmented
        return [part for token in tokens for part in cut_unspaced(token, pairs, segmented)]

    def _chunks_in_batches(
        self, texts: Iterator[str], workers: int, progress: Progress
    ) -> Iterator[ChunksByText]:
        """Yield the chunks of each batch of texts, from several processes where that pays."""
        batches = _batches(texts)
        uses_processes = False
        # Without spaCy, chunks are found in less time than it takes to send them to a process.
        if workers > 1 and self._needs_spacy:
            first_two = list(islice(batches, 2))
            uses_processes = len(first_two) == 2
            batches = chain(first_two, batches)

        if uses_processes:
            results = self._chunks_from_processes(batches, workers)
        else:
            results = map(self._chunks, batches)
        texts_read = 0
        for chunks_by_text in results:
            texts_read += len(chunks_by_text)
            progress.announce(f"{texts_read:,} texts read")
            yield chunks_by_text

    def _chunks_from_processes(
        self, batches: Iterator[list[str]], workers: int
    ) -> Iterator[ChunksByText]:
        """Use a pool of our own, since ``nlp.pipe(n_process=)`` would send whole documents back."""
        import srsly  # type: ignore[import-untyped]

        # A forked process inherits the reader. Plain pickle would refuse jieba, which is a module.
        is_forked = multiprocessing.get_start_method() == "fork"
        reader = self if is_forked else srsly.pickle_dumps(self)
        pool = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(reader,))
        try:
            futures = (pool.submit(_chunks_in_worker, batch) for batch in batches)
            yield from in_order(futures, 2 * workers)
        finally:
            pool.shutdown(cancel_futures=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return TokenReader, (self.nlp, self.settings)  # without the caches


def _batches(texts: Iterator[str]) -> Iterator[list[str]]:
    while batch := list(islice(texts, _BATCH_SIZE)):
        yield batch


def _pieces(text: str, longest: int) -> Iterator[str]:
    """Cut a text into parts that add up to it, between lines or words where possible."""
    start = 0
    while len(text) - start > longest:
        stop = _last_cut(text, earliest=start + longest // 2, latest=start + longest)
        yield text[start:stop]
        start = stop
    if text:
        yield text[start:]


def _last_cut(text: str, earliest: int, latest: int) -> int:
    """Return the last end of a line in a range; or else that of a sentence, or of a word."""
    for mark in "\n。 \t":
        position = text.rfind(mark, earliest, latest)
        if position >= 0:
            return position + 1
    return latest


_worker_reader: TokenReader  # set in worker processes only


def _start_worker(reader: TokenReader | bytes) -> None:
    import srsly

    global _worker_reader
    _worker_reader = srsly.pickle_loads(reader) if isinstance(reader, bytes) else reader


def _chunks_in_worker(texts: list[str]) -> ChunksByText:
    return _worker_reader._chunks(texts)
