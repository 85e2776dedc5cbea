"""A module for each format of rows, with a `read` function and a `Writer` class. `row_files` picks one."""
