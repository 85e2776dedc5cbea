"""MMI-ALI: one model that translates among many domains."""
