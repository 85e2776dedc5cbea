"""From a `data:` section to its records, made now or found from before."""

import textwrap
from collections.abc import Sequence

from pipeline import files
from pipeline.cache import cache_folder
from pipeline.config import DataConfig, DomainConfig
from pipeline.errors import UserError
from pipeline.fingerprint import content_digest, fingerprint
from pipeline.plan import make_plan
from pipeline.record_format import LATEST_FILE
from pipeline.records import Records, is_complete
from pipeline.sources.discovery import discover


def prepare(config: DataConfig, output: str | None = None, beam_args: Sequence[str] = ()) -> Records:
    """Opens `config.records`, or else finds or makes the records in `output/<fingerprint>`."""
    folder = config.records or make_records(config, output, beam_args)
    records = Records(folder)
    print(f"Records: {records.path}\n{textwrap.indent(records.summary(), '  ')}", flush=True)
    return records


def make_records(config: DataConfig, output: str | None, beam_args: Sequence[str]) -> str:
    """Runs the job unless its records exist, and returns their folder."""
    found = discover(config)
    contents = {name: content_digest(source.inputs()) for name, source in found.sources.items()}
    name = fingerprint(config, found, contents)
    parent = files.absolute(str(output or cache_folder() / "records"))
    folder = files.join(parent, name)
    if not is_complete(folder):
        from pipeline.job.launch import run_job

        # Downloads go where the workers can read them.
        downloads = files.join(parent if files.is_remote(parent) else str(cache_folder()), "downloads")
        sources = {
            n: source.fetched(files.join(downloads, contents[n])) for n, source in found.sources.items()
        }
        plan = make_plan(config, found._replace(sources=sources), name)
        print(f"Preprocessing {', '.join(found.domains)} ...", flush=True)
        try:
            with files.staged_folder(folder) as staging:
                if not is_complete(staging):
                    run_job(plan, staging, beam_args)
        except OSError as error:
            raise UserError(f"Can't write the records in {parent}: {error}.") from None
    if output and is_complete(folder):
        files.write_bytes(files.join(parent, LATEST_FILE), name.encode())
    return folder


def describe(config: DataConfig) -> str:
    """What `prepare` would read. Writes and downloads nothing."""
    if config.records:
        records = Records(config.records)
        return f"records in {records.path}\n{records.summary()}"
    found = discover(config)
    lines = [
        f"{name}: {found.sources.get(name) or _derivation(entry)}" for name, entry in found.domains.items()
    ]
    return "\n".join([*lines, f"pairing: {config.pairing}", *found.notes])


def _derivation(entry: DomainConfig) -> str:
    edges = "the edges of " if entry.edges else ""
    turn = f", turned {entry.rotate} degrees counter-clockwise" if entry.rotate else ""
    return f"{edges}{entry.derive_from}{turn}"
