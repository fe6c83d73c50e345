"""Runs texts through the cleaning, the tokenizer and spaCy's components, in batches."""

from __future__ import annotations

import multiprocessing
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from gensim_ot.core.messages import Progress
from gensim_ot.core.workers import in_order
from gensim_ot.text.memo import memoized
from gensim_ot.text.preprocessing.cleaning import USUAL_STEPS, clean
from gensim_ot.text.preprocessing.sequences import Sequences
from gensim_ot.text.preprocessing.tokenizer import (
    Token,
    Tokenizer,
    cut_unspaced,
    has_segmenter,
    splits_characters,
    tokens_of,
)

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

_BATCH = 64  # texts
_LONGEST_CACHED = 24  # a longer chunk, such as a Chinese sentence, seldom comes again

Batch = list[list[str]]


class Settings(NamedTuple):
    """What a fit chooses before it reads. The names are part of the saved format."""

    components: Sequence[str]  # any that are added to the pipeline later do not run
    in_context: bool  # they see every text; if not, tokens come out untagged
    longest_piece: int  # of a text that spaCy gets at once
    pairs: bool  # for `cut_unspaced`
    segmented: bool
    cleaning: Sequence[str] = USUAL_STEPS
    dotted_names: bool = True  # Node.js is one word


class Reader:
    """Turns raw texts into tokens."""

    def __init__(self, nlp: Language, settings: Settings) -> None:
        self.nlp, self.settings = nlp, settings
        self.tokenizer = Tokenizer(nlp, settings.dotted_names)
        self._tags_texts = bool(settings.components) and settings.in_context
        self._needs_spacy = self._tags_texts or has_segmenter(nlp)
        self._cuts_unspaced = settings.pairs or splits_characters(nlp)
        self._cached_split = memoized(self._split)

    def read_all(self, texts: Iterator[str], workers: int, progress: Progress) -> Sequences:
        """Return all the texts' tokens."""
        chunks = Sequences.of(chain.from_iterable(self._batches(texts, workers, progress)))
        return chunks.expanded(map(self._split, chunks.strings))

    def read(self, texts: Iterator[str], workers: int, progress: Progress) -> Iterator[Sequences]:
        """Yield the texts' tokens in batches, holding only a few at a time."""
        return map(self._tokens, self._batches(texts, workers, progress))

    def read_batch(self, texts: Sequence[str]) -> Sequences:
        """Return a few texts' tokens."""
        return self._tokens(self._chunks(texts))

    def annotate(self, docs: Iterable[Doc], batch_size: int = _BATCH) -> Iterator[list[Token]]:
        """Run the fit's components, even those that the pipeline has disabled for now."""
        names = self.settings.components
        if missing := [name for name in names if name not in self.nlp.component_names]:
            raise ValueError(
                f"The spaCy components {missing} were removed after the Preprocessor was fitted, "
                "so text would be read differently. Restore them, or fit again."
            )
        for component in map(self.nlp.get_pipe, names):
            pipe = getattr(component, "pipe", None)
            docs = pipe(docs, batch_size=batch_size) if pipe else map(component, docs)
        return map(tokens_of, docs)

    def _chunks(self, texts: Sequence[str]) -> Batch:
        """Return each text's chunks; or its tokens, if they are tagged in context."""
        cleaned = [clean(text, self.settings.cleaning) for text in texts]
        if not self._needs_spacy:
            return list(map(self.tokenizer.chunks, cleaned))
        pieces = [list(_pieces(text, self.settings.longest_piece)) for text in cleaned]
        if self._tags_texts:
            found = self.annotate(map(self.tokenizer.make_doc, chain(*pieces)))
        else:
            found = map(self.tokenizer.chunks, chain(*pieces))
        return [list(chain(*islice(found, len(own)))) for own in pieces]

    def _tokens(self, batch: Batch) -> Sequences:
        chunks = Sequences.of(batch)
        return chunks.expanded(
            self._cached_split(chunk) if len(chunk) <= _LONGEST_CACHED else self._split(chunk)
            for chunk in chunks.strings
        )

    def _split(self, chunk: str) -> Sequence[Token]:
        tokens = (chunk,) if self._tags_texts else self.tokenizer.split(chunk)
        if not self._cuts_unspaced:
            return tokens
        pairs, segmented = self.settings.pairs, self.settings.segmented
        return [part for token in tokens for part in cut_unspaced(token, pairs, segmented)]

    def _batches(self, texts: Iterator[str], workers: int, progress: Progress) -> Iterator[Batch]:
        batches: Iterator[list[str]] = iter(lambda: list(islice(texts, _BATCH)), [])
        # Plain chunks are found in less time than it takes to send them between processes.
        first = list(islice(batches, min(workers, 2) if self._needs_spacy else 1))
        batches, done = chain(first, batches), 0
        read = self._in_processes(batches, workers) if first[1:] else map(self._chunks, batches)
        for batch in read:
            done += len(batch)
            progress.announce(f"{done:,} texts read")
            yield batch

    def _in_processes(self, batches: Iterator[list[str]], workers: int) -> Iterator[Batch]:
        """Use our own pool, since ``nlp.pipe(n_process=)`` would send whole documents back."""
        import srsly  # type: ignore[import-untyped]

        # Plain pickle refuses jieba, which is a module.
        reader = self if multiprocessing.get_start_method() == "fork" else srsly.pickle_dumps(self)
        pool = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(reader,))
        try:
            yield from in_order((pool.submit(_work, batch) for batch in batches), 2 * workers)
        finally:
            pool.shutdown(cancel_futures=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return Reader, (self.nlp, self.settings)


def _pieces(text: str, longest: int) -> Iterator[str]:
    """Cut a text into parts that add up to it, between lines or words where possible."""
    start = 0
    while len(text) - start > longest:
        limit = start + longest
        cuts = (text.rfind(mark, start + longest // 2, limit) + 1 for mark in "\n。 \t")
        stop = next(filter(None, cuts), limit)
        yield text[start:stop]
        start = stop
    if text:
        yield text[start:]


_worker_reader: Reader  # set in worker processes only


def _start_worker(reader: Reader | bytes) -> None:
    import srsly

    global _worker_reader
    _worker_reader = srsly.pickle_loads(reader) if isinstance(reader, bytes) else reader


def _work(texts: list[str]) -> Batch:
    return _worker_reader._chunks(texts)
