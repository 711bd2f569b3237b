"""People's own files."""

import codecs
import io
import unicodedata
import warnings
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnnlib import read_text
from rnnlib.text import PARROT, EncodingGuess, TextError, file_reader

FRENCH = "“Où est le café ?” demanda Zoë.\nIl coûte 5 € – à côté du cœur de la ville.\n"


RUSSIAN = "Попугай сидит на высоком дереве и грызёт семена.\nВесной птицы ищут дупло.\n"


CHINESE = "鹦鹉住在高高的树上，它们用长长的嘴吃种子。\n春天的时候，它们会寻找一个树洞。\n"
NAMES = {
    "cp1252": "Ana Muñoz,Chloè Martin,Zoë Smith,João Gonçalves,Søren Kjær,Inés Peña,Jörg Weiß",
    "cp1250": "Paweł Dąbrowski,Anna Zając,Jiří Dvořák,Zoltán Szőke,Ivana Kovačić",
    "cp1254": "Ayşe Yılmaz,İbrahim Şahin,Gökhan Doğan",
    "cp1251": "Иван Петров,Ольга Смирнова",
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    "mark, encoding",
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (codecs.BOM_UTF32_LE, "utf-32-le"),
    ],
)
def test_unicode_reads_the_same_however_it_was_saved(saved, mark, encoding, form, line_end):
    text = FRENCH + RUSSIAN + CHINESE + "🦜\n"
    data = mark + unicodedata.normalize(form, text).replace("\n", line_end).encode(encoding)
    assert read_text(saved(data)) == text


@pytest.mark.parametrize(
    "text, encoding",
    [
        (FRENCH, "cp1252"),
        ("5 € only", "cp1252"),
        ("Zoë\nRenée\nJosé\nBjörn\nSiân\nNúria\n", "cp1252"),
        ("Ægir\nÞór\nÅsa\n", "cp1252"),
        ("plain words " * 30_000 + "and at last a café", "cp1252"),
        ("id,name\n1,Jörg Müller\n", "cp1252"),
        ("id,name\n1,José García\n2,Ann Lee\n", "cp1252"),
        (PARROT + "“A naïve façade,” said Señor Muñoz – for £5.\n", "cp1252"),
        ("id,name\n1,Łukasz Wiśniewski\n2,Małgorzata Wójcik\n3,Paweł Dąbrowski\n", "cp1250"),
        (RUSSIAN, "cp1251"),
        (CHINESE, "gbk"),
        ("オウムは高い木に住んでいて、長いくちばしでソテツの種を食べます。" * 2000, "cp932"),
        ("鸚鵡住在高高的樹上，牠們用長長的嘴吃許多種子，功夫一流。\n" * 2000, "big5"),
        (FRENCH, "utf-16-le"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_an_older_encoding_that_is_not_in_doubt_is_read_and_named(saved, text, encoding):
    path = saved(text.encode(encoding))
    with pytest.warns(EncodingGuess, match="was read as"):
        assert read_text(path) == text
    with warnings.catch_warnings(action="error"):
        assert read_text(path, encoding) == text


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("control", ["\f", "\v", "\t"])
def test_plain_ascii_is_never_in_doubt(saved, control):
    text = f"hello there\n{control}\nand here is some more text\n" * 3
    assert read_text(saved(text.encode("ascii"))) == text


@pytest.mark.parametrize("name", ["naïve", "Ana Muñoz", "Chloè Martin", "Niccolò Rossi"])
def test_a_line_that_can_be_read_in_two_ways_is_shown_with_the_remedy(saved, name):
    path = saved(f"id,name\r\n1,Ann Lee\r\n2,{name}\r\n".encode("cp1252"))
    with pytest.raises(TextError, match=f"(?s)line 3 correctly.*--encoding cp1252: '2,{name}'"):
        read_text(path)
    assert read_text(path, "cp1252") == f"id,name\n1,Ann Lee\n2,{name}\n"


@pytest.mark.filterwarnings("ignore::rnnlib.text.EncodingGuess")
@pytest.mark.parametrize("encoding", NAMES)
@given(data=st.data(), others=st.integers(0, 40))
def test_a_roster_is_right_or_refused(tmp_path_factory, encoding, data, others):
    names = data.draw(st.lists(st.sampled_from(NAMES[encoding].split(",")), min_size=1, max_size=4))
    names += ["Ada Lovelace", "John Smith", "Wei Chen", "Priya Patel"] * 10
    text = "id,name\n" + "".join(f"{k},{name}\n" for k, name in enumerate(names[: others + 1]))
    path = tmp_path_factory.mktemp("class") / "roster.csv"
    path.write_bytes(text.encode(encoding))
    try:
        assert read_text(path) == text
    except TextError as error:
        assert "--encoding" in str(error)


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
@pytest.mark.parametrize("text", [FRENCH, RUSSIAN, CHINESE, PARROT + "It’s late.\n"], ids=len)
@given(byte=st.integers(0x80, 0xFF))
def test_one_damaged_byte_stops_the_reading_at_its_line(tmp_path_factory, mark, text, byte):
    path = tmp_path_factory.mktemp("damaged") / "text.txt"
    path.write_bytes(mark + text.encode() + b"he" + bytes([byte]) + b"e\n" + text.encode())
    line = text.count("\n") + 1
    with pytest.raises(TextError, match=f"not valid utf-8.* line {line}: 'he\ufffde'.*--encoding"):
        read_text(path)


def test_damage_inside_one_of_only_two_accents_is_found(saved):
    data = (PARROT + "It’s late.\nIt’s dark.\n").encode()
    with pytest.raises(TextError, match="not valid utf-8"):
        read_text(saved(data.replace(b"\x80", b"x", 1)))


def test_a_byte_order_mark_outranks_a_named_encoding(saved):
    assert read_text(saved(FRENCH.encode("utf-16")), "cp1252") == FRENCH


def test_stray_zeros_and_an_end_of_file_mark_are_dropped(saved):
    assert read_text(saved(FRENCH.replace("est", "e\0st").encode() + b"\x1a\0\0\0")) == FRENCH


def test_a_named_encoding_that_cannot_be_right_is_refused(saved):
    path = saved(b"one\ntwo\ncaf\xe9\n")
    with pytest.raises(TextError, match="not valid utf-8 at line 3"):
        read_text(path, "utf-8")
    for name in ("klingon", "base64"):
        with pytest.raises(TextError, match="no encoding"):
            read_text(path, name)


def word_file():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("word/document.xml", "<w:document/>")
    return data.getvalue()


@pytest.mark.parametrize(
    "data, says",
    [
        (b"", "is empty"),
        (codecs.BOM_UTF8 + b" \r\n", "is empty"),
        (b"%PDF-1.7\nwords", "does not hold plain text .application/pdf"),
        (word_file(), "does not hold plain text .*wordprocessing"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(16), "does not hold plain text"),
        (b"{\\rtf1\\ansi words}", "does not hold plain text .application/rtf"),
        (b"\x1f\x8b\x08\x00", "does not hold plain text .application/gzip"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, "does not hold plain text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_text_is_refused_by_name(saved, data, says):
    with pytest.raises(TextError, match=f"essay.txt {says}"):
        read_text(saved(data, "essay.txt"))


def test_naming_an_encoding_does_not_make_a_pdf_a_text(saved):
    with pytest.raises(TextError, match="application/pdf"):
        read_text(saved(b"%PDF-1.7\nwords"), "cp1252")


def test_a_folder_a_missing_file_and_a_huge_one_are_refused(tmp_path, saved, monkeypatch):
    with pytest.raises(TextError, match="is a folder"):
        read_text(tmp_path)
    with pytest.raises(TextError, match=r"no file .*gone\.txt"):
        read_text(tmp_path / "gone.txt")
    monkeypatch.setattr(file_reader, "MAX_BYTES", 10**6)
    with pytest.raises(TextError, match=r"text\.txt is over the limit of 1 MB"):
        read_text(saved(b"a" * (10**6 + 1)))


@given(st.binary(max_size=60))
def test_any_bytes_give_tidy_text_or_a_clear_refusal(tmp_path_factory, data):
    path = tmp_path_factory.mktemp("bytes") / "any"
    path.write_bytes(data)
    try:
        with warnings.catch_warnings(action="ignore", category=EncodingGuess):
            text = read_text(path)
    except TextError as error:
        assert str(path) in str(error)
    else:
        assert text and text == file_reader.normalise_text(text)
