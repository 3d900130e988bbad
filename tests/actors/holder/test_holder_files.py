import msgspec

from segue.actors.holder.files import read_order
from segue.actors.protocol.acp import Prompt


def test_an_order_counts_only_once_it_is_written_whole(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    order = Prompt(1, "Go on, café.")
    written = msgspec.json.encode(order)

    for length in range(len(written) + 1):
        (tmp_path / "next").write_bytes(written[:length])
        assert read_order() == (order if length == len(written) else None)
