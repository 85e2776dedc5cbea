"""Files to TFRecords, on Beam. Owns the `data:` config section and the record format."""
