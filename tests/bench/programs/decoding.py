"""`decoding.py TRACE`: checksums and decodes the steps, skipping their messages as folding does."""

import sys

import msgspec

from segue.actors.trace.format import FoldedStep, is_intact

decode = msgspec.json.Decoder(FoldedStep).decode
with open(sys.argv[1], "rb", 1 << 18) as file:
    assert is_intact(file.readline())
    for line in file:
        assert is_intact(line)
        decode(line)
