"""HuspExt, FWAP, PrefixSpan and WaPUPS."""
