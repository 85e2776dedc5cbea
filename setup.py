"""Package definition. Dataflow also builds it to send the code to its workers."""

import runpy
from pathlib import Path

from setuptools import find_packages, setup

ROOT = Path(__file__).parent
EXTRAS = runpy.run_path(str(ROOT / "pipeline" / "extras.py"))["EXTRAS"]
EXTRAS["dev"] = [
    *(package for extra, packages in EXTRAS.items() if extra != "gpu" for package in packages),
    "build>=1.3",
    "hypothesis>=6.100",
    "mypy>=1.11",
    "pytest>=8",
    "pytest-xdist>=3.6",
    "ruff>=0.6",
    "types-PyYAML",
]

setup(
    name="mmi-tf",
    version="0.2.0",
    description="MMI-ALI: one model that translates among many domains, on TensorFlow and Keras 3",
    long_description=(ROOT / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    python_requires=">=3.14",
    packages=[*find_packages(include=["mmi_tf*", "pipeline*"]), "configs"],
    package_data={"configs": ["*.yaml", "studies/*.yaml"], "mmi_tf.evaluation": ["templates/*.html"]},
    install_requires=[
        "apache-beam>=2.79,<3",
        "filelock>=3.16",
        "google-crc32c>=1.5",  # TFRecord checksums; Beam needs it and does not say so
        "huggingface-hub>=0.30",
        "imagecodecs>=2025.3",
        "importlib-resources>=6",  # TFDS needs it and does not say so
        "jinja2>=3.1",
        "keras>=3.16,<4",
        "matplotlib>=3.9",
        "mlxtend>=0.23",
        "numpy>=2,<2.6",  # TensorFlow 2.22 fails to import with 2.6
        "pandas>=2.2",
        "pillow>=11",
        "pillow-heif>=1",
        "pot>=0.9.5",
        "pyarrow>=18",
        "pydantic>=2.9,<3",
        "pyyaml>=6",
        "requests>=2.32",
        "rich>=13",
        "safetensors>=0.4",
        "scikit-image>=0.25",
        "scikit-learn>=1.6",
        "scipy>=1.14",
        "tensorboard>=2.22,<3",
        "tensorflow>=2.22,<3",
        "tensorflow-datasets>=4.9.10,<5",
        "tensorflow-gan>=2.1,<2.2",
        "tensorflow-serving-api>=2.21,<3",
        "threadpoolctl>=3.5",
        "tifffile>=2025.3",
    ],
    extras_require=EXTRAS,
    entry_points={"console_scripts": ["mmi-tf = mmi_tf.__main__:main"]},
)
