"""From records to trained weights: batches, devices, checkpoints and callbacks."""
