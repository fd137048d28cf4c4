from seqmine.cli import main

main(prog_name="seqmine")
