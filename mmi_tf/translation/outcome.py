"""What became of one batch."""

import dataclasses
import io
import json

import numpy as np


@dataclasses.dataclass
class Outcome:
    translated: int = 0
    skipped: int = 0
    """Examples whose output was there already."""
    failures: list[str] = dataclasses.field(default_factory=list)
    error: str | None = None
    is_last: bool = False
    ids: list[str] | None = None
    id_name: str = "id"
    rows: np.ndarray | None = None
    """For a table: [samples, examples, columns]."""
    sentences: list[list[str]] | None = None
    """For a table of text: each sample's sentences."""

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        buffer.write(json.dumps({**vars(self), "rows": None}).encode() + b"\n")
        if self.rows is not None:
            np.save(buffer, self.rows)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Outcome:
        fields, _, rows = data.partition(b"\n")
        return cls(**{**json.loads(fields), "rows": np.load(io.BytesIO(rows)) if rows else None})
