from importlib.metadata import EntryPoint

import pytest

from vidgloss.catalog import base
from vidgloss.catalog.architectures import Architecture
from vidgloss.cli.components import KINDS
from vidgloss.cli.main import main
from vidgloss.errors import UserError


def test_list_shows_every_entry_and_each_ones_code_loads(capsys):
    main(["list"])
    printed = capsys.readouterr().out
    for entry in (entry for catalog in KINDS.values() for entry in catalog.values()):
        assert entry.summary and f"\n  {entry.name} " in printed
        assert not isinstance(entry, base.Component) or callable(entry.load())


@pytest.mark.parametrize("kind", KINDS)
def test_an_unknown_name_is_refused_with_the_known_ones(kind):
    with pytest.raises(UserError, match=f"Unknown .* 'zzz'. Choose from: {', '.join(KINDS[kind])}"):
        KINDS[kind]["zzz"]


@pytest.mark.parametrize(
    ("values", "message"),
    [(["vidgloss.catalog.architectures:BUILT_IN"] * 2, "'transformer', which exists"), (["absent:ALL"], "be read")],
)
def test_a_faulty_plug_in_is_named(values, message, monkeypatch):
    monkeypatch.setattr(base, "entry_points", lambda group: [EntryPoint("mine", value, group) for value in values])
    monkeypatch.setattr(base, "_declared", base._declared.__wrapped__)
    with pytest.raises(UserError, match=f"package mine .*{message}"):
        base.Catalog("architecture", Architecture)["lstm"]
