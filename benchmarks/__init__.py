"""One command that times every feature through every interface: `python -m benchmarks --help`."""
