import os

import pytest

from riskbounds import InputError
from riskbounds.core import files


def test_a_failed_write_leaves_the_old_file_and_no_scratch(tmp_path):
    path = tmp_path / "result.json"
    files.write_text(path, "old λ")

    def interrupted():
        with files.replacing(path) as scratch:
            scratch.write_text("half")
            assert path.read_bytes() == "old λ".encode()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert path.read_bytes() == "old λ".encode()
    assert list(tmp_path.iterdir()) == [path]


def test_a_full_disk_is_named_and_loses_nothing(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "result.json"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match=r"result\.json: No space left"):
        files.write_text(path, "new")
    assert [item.read_text() for item in tmp_path.iterdir()] == ["old"]


@pytest.mark.skipif(os.name != "posix", reason="links and modes are POSIX's")
def test_writing_keeps_a_link_and_the_files_mode(tmp_path):
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    real.write_text("old")
    real.chmod(0o600)
    link.symlink_to(real)
    files.write_text(link, "new")
    assert link.is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize("name", ["absent/out.json", "folder", "file/out.json", "x" * 300])
def test_unwritable_paths_are_refused_by_name(tmp_path, name):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=f"Cannot write .*{name[-8:]}: "):
        files.check_writable(tmp_path / name)
    assert sorted(item.name for item in tmp_path.iterdir()) == ["file", "folder"]


def test_a_read_only_file_is_not_replaced(tmp_path, monkeypatch):
    path = tmp_path / "kept.md"
    path.write_text("old")
    # The superuser may write anything, so a mode would not do.
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    with pytest.raises(InputError, match="not a writable file"):
        files.write_text(path, "new")
    assert path.read_text() == "old"


def test_checking_a_good_path_creates_nothing(tmp_path):
    files.check_writable(tmp_path / "out.json")
    assert not list(tmp_path.iterdir())


def test_unreadable_and_oversized_files_are_refused(tmp_path, monkeypatch):
    for path in (tmp_path, tmp_path / "absent"):
        with pytest.raises(InputError, match=f"Cannot read .*{path.name}"):
            files.read_bytes(path)
    (tmp_path / "big").write_bytes(b"12345")
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 4)
    with pytest.raises(InputError, match="big is 5, past the limit of 4"):
        files.read_bytes(tmp_path / "big")


@pytest.mark.parametrize(
    ("codec", "name"),
    [("utf-8", "UTF-8"), ("utf-8-sig", "UTF-8"), ("utf-16", "UTF-16"), ("cp1252", "Windows-1252")],
)
def test_encodings_are_detected(codec, name):
    assert files.decode("größe €".encode(codec)) == ("größe €", name)


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_one_odd_character_is_enough_wherever_it_stands(codec):
    rows = "1.2345,6.789\n" * 900_000
    for text in ("", "é", "€,b\n1,2\n", "é" + rows, rows + "é"):
        is_same = files.decode(text.encode(codec))[0] == text
        assert is_same


def test_utf_8_that_is_rich_in_symbols_is_not_garbled():
    text = "λ=√n;x;λ=√n\n" + "0.345;λ=√n;0\n0.8;😀;1\n" * 10
    assert files.decode(text.encode()) == (text, "UTF-8")
