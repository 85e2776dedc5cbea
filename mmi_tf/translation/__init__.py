"""The parts of the `translate` command: files become batches, batches outcomes, and outcomes files."""
