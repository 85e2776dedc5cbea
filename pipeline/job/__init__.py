"""The Beam job: read, assign splits, write shards, finish. `graph` joins the steps, and `launch` runs it."""
