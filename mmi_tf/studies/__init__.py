"""Studies: grids of runs on one budget, and the tables and figures that they fill."""
