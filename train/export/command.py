"""`uno export`. What it needs is imported on use, so that `uno --help` stays quick."""

from pathlib import Path

import click

from uno_env._support.files import write_atomically
from uno_env.cli.flags import overwrite_flag
from uno_env.cli.output_file import OutputFile
from uno_env.errors import UnoError, require_extra


@click.command()
@click.argument("agent")
@click.option("--onnx", type=Path, required=True, metavar="FILE", help="The ONNX model to write.")
@overwrite_flag
def export(agent: str, onnx: Path, overwrite: bool) -> None:
    """Write a trained network for other programs to run.

    AGENT is champion, generalist, a run folder, a weights file or a Stable-Baselines3 .zip. The
    model takes observation and action_mask, and gives probabilities and value.
    """
    require_extra("onnx", "Writing an ONNX model", "onnx")
    from uno_env.agents.loading import load
    from uno_env.agents.naming import read_spec, source_file
    from uno_env.train.export.model import onnx_model

    source = source_file(read_spec(agent))
    if source and onnx.expanduser().resolve() == source.resolve():
        raise UnoError(f"{onnx}: That is the player's own file. Give --onnx another name.")
    output = OutputFile(onnx, overwrite)
    content = onnx_model(load(agent)).SerializeToString()
    write_atomically(output.path, content)
    click.echo(f"Wrote {output}.")
