"""Where examples come from. A source lists them; codecs decode them."""
