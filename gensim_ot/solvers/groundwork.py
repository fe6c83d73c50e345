"""The word geometry of a job's corpus, from its sample and, if that is not all, from a stream."""

from dataclasses import dataclass
from functools import partial

from gensim_ot.corpus.block import Block
from gensim_ot.corpus.parsed import Cache
from gensim_ot.geometry import embedding
from gensim_ot.geometry.weighting import Frequencies, typical_weight
from gensim_ot.solvers.job import Job
from gensim_ot.support.arrays import Floats, Mask


def sample_embedding(job: Job) -> Floats:
    """Place words well enough to cluster the sample. Words outside it get any place."""
    return job.once("sample", partial(_embed, job, None, None))


def corpus_embedding(job: Job, pretrained: Floats | None) -> Floats:
    """Place every word of the corpus."""
    stream = None if job.is_whole else _stream(job, job.frequencies)
    build = partial(_embed, job, pretrained, stream)
    return job.once(("corpus", fingerprint(pretrained)), build)


def extended_embedding(
    job: Job, earlier: Floats, frequencies: Frequencies, pretrained: Floats | None
) -> Floats:
    """Place the words that an update brings."""
    return embedding.extend(
        earlier, _stream(job, frequencies), pretrained, len(job.columns), job.rng
    )


def fingerprint(table: Floats | None) -> int | None:
    """Tell tables apart, as keys of `Job.once`."""
    return None if table is None else hash(table.tobytes())


@dataclass(frozen=True, eq=False)
class _Spreading:
    frequencies: Frequencies
    unit: float
    vectors: Floats
    wanted: Mask

    def local_step(self, block: Block, cache: Cache) -> Floats:
        profiles = self.frequencies.profiles(block, self.unit)
        return embedding.spread_through(profiles, self.vectors, self.wanted)


def _embed(job: Job, pretrained: Floats | None, stream: embedding.Spread | None) -> Floats:
    shortness = job.frequencies.shortness
    return embedding.embed(job.profiles, shortness, pretrained, job.workers, job.rng, stream)


def _stream(job: Job, frequencies: Frequencies) -> embedding.Spread:
    unit = typical_weight(job.sample)
    return lambda vectors, wanted: job.total(_Spreading(frequencies, unit, vectors, wanted))
