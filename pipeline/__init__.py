"""Files to TFRecords, on Beam. Owns the `data:` config section and the record format."""

import logging

# Without the gcp extra, importing Beam warns about BigQuery, which nothing here uses.
logging.getLogger().addFilter(lambda record: not str(record.msg).startswith("apitools not found"))
