"""How far a study's run has come, and what it scored."""

from typing import Any, Literal, NamedTuple

import pydantic

from mmi_tf import storage
from mmi_tf.evaluation.config import EvaluateConfig
from mmi_tf.evaluation.stored import read_metrics
from mmi_tf.studies.jobs import Job
from pipeline.errors import UserError

ENDING_FILE = "ending.json"


class Ending(pydantic.BaseModel):
    """What a study adds to a run's folder when the run is over."""

    diverged: bool = False
    scored_with: EvaluateConfig | None = None
    scores: dict[str, Any] = {}
    """The means then. If metrics.json has others, someone has scored the run again in another way."""
    steps: int = 0
    seconds: float = 0.0

    def save(self, job: Job) -> None:
        storage.write_text(job.folder / ENDING_FILE, self.model_dump_json(indent=1))


class Outcome(NamedTuple):
    state: Literal["finished", "diverged", "missing"]
    metrics: dict[str, Any]
    costs: dict[str, float]

    @property
    def is_final(self) -> bool:
        """Scores that a failed download cost are worth another try."""
        return self.state != "missing" and not self.metrics.get("missing")


def read_outcome(job: Job) -> Outcome:
    missing, diverged = Outcome("missing", {}, {}), Outcome("diverged", {}, {})
    try:
        ending = Ending.model_validate_json((job.folder / ENDING_FILE).read_bytes())
        if ending.diverged:
            return diverged
        metrics = read_metrics(job.folder)
    except FileNotFoundError, pydantic.ValidationError, UserError:
        return missing  # running it makes these files again
    if (ending.scored_with, ending.scores) != (job.config.evaluate, metrics["mean"]):
        return missing
    # Such directions have no scores, and a mean over the others would flatter the run.
    if any("not_finite" in direction["symptoms"] for direction in metrics["directions"].values()):
        return diverged
    costs = {
        "parameters": metrics["parameters"]["translators"],
        "critic_parameters": metrics["parameters"]["critics"],
        "steps": ending.steps,
        "seconds": ending.seconds,
    }
    return Outcome("finished", metrics, costs)
