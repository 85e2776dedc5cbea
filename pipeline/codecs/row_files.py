EXTENSIONS = frozenset({".csv"})
