"""The optional dependencies. setup.py reads this file before anything is installed, so it imports nothing."""

EXTRAS = {
    "anndata": ["anndata>=0.11"],
    "dask": ["dask[distributed]>=2025.1"],
    "gcp": ["apache-beam[gcp]"],
    "gpu": ["tensorflow[and-cuda]"],
    "text": ["onnxruntime>=1.20", "tokenizers>=1,<2"],
    "topology": ["gudhi>=3.10"],
}
