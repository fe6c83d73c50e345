"""The commands and their help. Each imports its work only when it runs, so help comes at once."""

from collections import Counter
from collections.abc import Sequence
from enum import Enum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option
from typer.core import TyperCommand

import gensim_ot
from gensim_ot.cli import console, options

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


class Model(str, Enum):
    """The models that need no labels."""

    otlda = "otlda"
    stc = "stc"
    entropic = "entropic"


class Command(TyperCommand):
    """Refuses a flag that is repeated and holds one value, where the last would silently win."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Count the flags, and then read them."""
        for flag, uses in Counter(self.make_parser(ctx).parse_args(list(args))[2]).items():
            if uses > 1 and not flag.multiple:
                raise typer.BadParameter(
                    f"{flag.opts[0]} is given {uses} times, and takes one value."
                )
        return super().parse_args(ctx, args)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    return console.run(lambda: app(arguments, prog_name="gensim-ot", standalone_mode=False))


@app.callback(invoke_without_command=True)
def overview(
    context: typer.Context,
    version: Annotated[bool, Option("--version", help="Show the version.")] = False,
) -> None:
    """Find the topics in a file of texts, and write a report on them.

    Start with: gensim-ot fit tickets.csv --out tickets
    """
    if version:
        print(f"gensim-ot {gensim_ot.__version__}")
        raise typer.Exit
    if not context.invoked_subcommand:
        print(context.get_help())


@app.command(cls=Command)
def fit(
    source: options.Source,
    out: Annotated[Path, Option(metavar="FOLDER", help="Where the report and the tables go.")],
    text: options.Text = None,
    date: Annotated[str | None, Option(metavar="COLUMN", help="Dates, for trends.")] = None,
    group: Annotated[str | None, Option(metavar="COLUMN", help="Groups, to compare.")] = None,
    topics: Annotated[
        str, Option(metavar="NUMBER", help="How many topics. By default the texts decide.")
    ] = "auto",
    language: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Such as German or de; mixed; or a spaCy pipeline. By default English if the "
            "texts look English, and else mixed.",
        ),
    ] = None,
    stop_words: Annotated[
        list[str] | None, Option(metavar="WORD,...", help="More words to ignore.")
    ] = None,
    seed_words: Annotated[
        list[str] | None,
        Option(metavar="WORD,...", help="Words to build a topic around. Repeat for more topics."),
    ] = None,
    encoder: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="A sentence-transformers model or its folder, to group texts by their meaning. "
            "Slower, and better on short or multilingual texts.",
        ),
    ] = None,
    model: Annotated[Model, Option(case_sensitive=False, help="The topic model.")] = Model.otlda,
    seed: Annotated[
        int, Option(metavar="NUMBER", min=0, max=2**32 - 1, help="Change it for another result.")
    ] = 0,
    title: Annotated[
        str | None, Option(metavar="TEXT", help="The report's heading. By default the file's name.")
    ] = None,
    format: options.Format = None,
    encoding: options.Encoding = None,
    separator: options.Separator = None,
    sheet: options.Sheet = None,
    header: options.Header = None,
    date_format: options.DateFormat = None,
) -> None:
    """Find the topics, and write a report and two tables."""
    if topics != "auto" and not (topics.isdecimal() and int(topics) > 0):
        raise typer.BadParameter(f"{topics!r} is not a count, or auto.", param_hint="--topics")
    from gensim_ot.cli import fitting

    reading = {"text": text, "date": date, "group": group, "format": format, "encoding": encoding}
    reading |= {
        "separator": separator,
        "sheet": sheet,
        "header": header,
        "date_format": date_format,
    }
    choices = fitting.Choices(
        topics=topics if topics == "auto" else int(topics),
        language=language,
        stop_words=stop_words or [],
        seed_words=seed_words or [],
        encoder=encoder,
        model=model.value,
        seed=seed,
        title=title,
    )
    fitting.fit(source, reading, choices, out)


@app.command(cls=Command)
def assign(
    folder: options.Folder,
    source: options.Source,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The CSV to write. By default standard output.")
    ] = None,
    text: Annotated[
        str | None, Option(metavar="COLUMN", help="The column of texts. By default fit's.")
    ] = None,
    threshold: Annotated[
        float,
        Option(
            metavar="SHARE",
            min=0,
            max=1,
            help="Give topic -1 to a text that fits less well than all but this share of "
            "ordinary new ones. Try 0.05.",
        ),
    ] = 0.0,
    encoder: Annotated[
        str | None, Option(metavar="NAME", help="The encoder that fit had, if it is asked for.")
    ] = None,
    format: options.Format = None,
    encoding: options.Encoding = None,
    separator: options.Separator = None,
    sheet: options.Sheet = None,
    header: options.Header = None,
) -> None:
    """Give new texts the topics that fit found."""
    from gensim_ot.cli import assigning

    file = {"format": format, "encoding": encoding}
    file |= {"separator": separator, "sheet": sheet, "header": header}
    assigning.assign(folder, source, {"text": text, "file": file}, threshold, encoder, out)


@app.command(cls=Command)
def rename(
    folder: options.Folder,
    names: Annotated[
        list[str],
        Argument(metavar="TOPIC=NAME...", help='Such as 3="Late parcels". 3= takes a name away.'),
    ],
) -> None:
    """Name topics, and rewrite the outputs."""
    changes = {}
    for pair in names:
        topic, sign, name = pair.partition("=")
        if not (sign and topic.strip().isdecimal()):
            raise typer.BadParameter(f'{pair!r} is not of the form 3="Late parcels".')
        changes[int(topic)] = name.strip() or None
    from gensim_ot.cli import editing

    editing.rename(folder, changes)


@app.command(cls=Command)
def merge(folder: options.Folder, topics: options.Topics) -> None:
    """Join topics into one, and rewrite the outputs."""
    if len(set(topics)) < 2:
        raise typer.BadParameter("name at least two topics to join.")
    from gensim_ot.cli import editing

    editing.renumber(
        folder, f"merge {_listed(topics)}", lambda run: run.model.merge_topics([topics])
    )


@app.command(cls=Command)
def split(
    folder: options.Folder,
    topic: Annotated[int, Argument(metavar="TOPIC", min=0, help="The topic's number.")],
    into: Annotated[int, Option(metavar="NUMBER", min=2, help="How many parts.")] = 2,
) -> None:
    """Divide a topic, and rewrite the outputs."""
    from gensim_ot.cli import editing

    editing.renumber(
        folder,
        f"split {topic}",
        lambda run: run.model.split_topic(
            topic, run.rows.corpus, into, embeddings=run.rows.embeddings
        ),
    )


@app.command(cls=Command)
def drop(folder: options.Folder, topics: options.Topics) -> None:
    """Remove topics, and rewrite the outputs."""
    from gensim_ot.cli import editing

    editing.renumber(folder, f"drop {_listed(topics)}", lambda run: run.model.drop_topics(topics))


@app.command(cls=Command)
def undo(folder: options.Folder) -> None:
    """Take back the latest rename, merge, split or drop, and rewrite the outputs."""
    from gensim_ot.cli import editing

    editing.undo(folder)


def _listed(topics: list[int]) -> str:
    return " ".join(map(str, topics))
