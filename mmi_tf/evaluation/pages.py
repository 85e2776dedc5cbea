"""Renders the self-contained HTML pages."""

import base64
import io

import jinja2
from matplotlib.figure import Figure
from PIL import Image

from mmi_tf.evaluation.catalog import METRICS

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("mmi_tf.evaluation"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals["METRICS"] = METRICS


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(template).render(values)


def data_uri(picture: Image.Image | Figure) -> str:
    png = io.BytesIO()
    if isinstance(picture, Figure):
        picture.savefig(png, format="png", dpi=110, metadata={"Software": None})
    else:
        picture.save(png, format="png")
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
