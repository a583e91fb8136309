"""`declog second-opinion`."""

from collections.abc import Iterator
from typing import BinaryIO

import click

from decisionlog.actions.opinion.quotations import Quoted
from decisionlog.actions.second_opinion import LARGEST_PACKET, SECONDS, Opinion
from decisionlog.cli import options
from decisionlog.cli.check import checked
from decisionlog.cli.output import emit, emit_json, emit_verbatim, print_stderr, terminal_writer
from decisionlog.render.points import MODEL_COLOUR, MODEL_FLAG_SIGN
from decisionlog.render.terminal.writer import TerminalWriter
from decisionlog.review.finding import Finding
from decisionlog.text import plural
from decisionlog.trail.row import Row, where


def opinion_lines(writer: TerminalWriter, opinion: Opinion) -> Iterator[str]:
    for point in (*opinion.stored, *opinion.repeated):
        subject = point.subject
        if isinstance(subject, Finding):
            head = f"[{subject.rule}] {subject.fingerprint} looks like a false alarm. It stays open."
            yield from writer.lines((head, "bold"), lead=("? ", MODEL_COLOUR))
        else:
            place = where(subject) if isinstance(subject, Row) else subject
            yield from writer.lines((place, "bold"), lead=(f"{MODEL_FLAG_SIGN} ", MODEL_COLOUR))
        yield from writer.lines(f'"{point.quote}"', lead="  ")
        yield from writer.lines(point.why, lead=("  → ", "dim"))
        yield ""
    sentences = [f"Stored {plural(len(opinion.stored), 'point')} from the model {opinion.model}."]
    if opinion.repeated:
        sentences.append(f"It had made {plural(len(opinion.repeated), 'point')} before.")
    sentences += [f"Dropped {plural(number, 'point')} {reason}." for reason, number in opinion.dropped.items()]
    yield from writer.lines(" ".join(sentences))


def opinion_data(opinion: Opinion) -> dict[str, object]:
    points = [_point_data(point, is_new=True) for point in opinion.stored]
    points += [_point_data(point, is_new=False) for point in opinion.repeated]
    return {"model": opinion.model, "points": points, "dropped": opinion.dropped.total()}


def _point_data(point: Quoted, *, is_new: bool) -> dict[str, object]:
    subject = point.subject
    return {
        "row": subject.id if isinstance(subject, Row) else None,
        "path": subject if isinstance(subject, str) else None,
        "false_alarm": subject.fingerprint if isinstance(subject, Finding) else None,
        "quote": point.quote,
        "why": point.why,
        "new": is_new,
    }


class CommandLast(click.Command):
    """A command that hands everything after `--` to its function as `command`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        separator = args.index("--") if "--" in args else len(args)
        left = super().parse_args(ctx, args[:separator])
        ctx.params["command"] = args[separator + 1 :]
        return left

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- COMMAND...]"]


@click.command("second-opinion", cls=CommandLast)
@click.argument("trail", required=False, shell_complete=options.complete_trail)
@click.option("--packet", "prints_packet", is_flag=True, help="Print the packet, and write nothing.")
@click.option("--from", "saved", metavar="FILE", type=click.File("rb"), help="Read the answer from FILE; - is stdin.")
@click.option("--model", metavar="NAME", help="The name to store with its points. Default: taken from COMMAND.")
@options.base_option
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0, min_open=True),
    default=SECONDS,
    show_default=True,
    help="How long COMMAND may take.",
)
@click.option(
    "--max-bytes",
    metavar="N",
    type=click.IntRange(20_000),
    default=LARGEST_PACKET,
    show_default=True,
    help="The largest that the packet may be.",
)
@options.json_option
def second_opinion(
    trail: str | None,
    prints_packet: bool,
    saved: BinaryIO | None,
    model: str | None,
    base: str | None,
    timeout: float,
    max_bytes: int,
    as_json: bool,
    command: list[str],
) -> None:
    """Have a model read the run, and store its points as flags.

    COMMAND gets a packet of the rows, findings and diff on stdin, and prints the answer. It defaults to
    $DECLOG_SECOND_OPINION. A model can flag, but never clear or approve.

    \b
    $ declog second-opinion night -- codex exec
    $ declog second-opinion night --packet > packet.txt
    $ declog second-opinion night --from answer.json --model gemini
    """
    from decisionlog.actions.opinion.command import ask, model_named_by
    from decisionlog.actions.opinion.packet import build_packet
    from decisionlog.actions.second_opinion import command_from_environment, material_of, read_saved_answer, take_answer
    from decisionlog.run.timeline import NO_TRANSCRIPT

    if not (prints_packet or saved):
        command = command or command_from_environment()
    if sum(map(bool, (prints_packet, saved, command))) != 1:
        raise click.UsageError("Give one of --packet, --from FILE and `-- COMMAND`, such as `-- claude -p`.")
    if prints_packet and as_json:
        raise click.UsageError("The packet is text. Leave out --json.")

    with checked([trail] if trail else [], base, [NO_TRANSCRIPT], with_worktrees=False) as review:
        for other in review.others:
            print_stderr(f"Left out the submodule {other.project.tree.folder}. Name its trail to have it read.")
        material = material_of(review)
        if saved:
            output = read_saved_answer(saved)
        else:
            packet = build_packet(material, max_bytes)
            if packet.left_out:
                print_stderr(packet.left_out)
            if prints_packet:
                emit_verbatim([packet.text.removesuffix("\n")])
                return
            model = model or model_named_by(command)
            output = ask(command, packet.text, timeout)
        opinion = take_answer(material, output, model or "")
    if as_json:
        emit_json(opinion_data(opinion))
    else:
        emit(opinion_lines(terminal_writer(), opinion))
