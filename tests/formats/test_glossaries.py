"""Files of phrases and of contacts. The people in them are made up."""

import json

import pytest

from rescorer import InputError
from rescorer.formats import read_phrases
from rescorer.records import Phrase

PLAIN = ["Xarelto", "Stifel, Nicolaus", "José"]
DETAILED = [Phrase("Siobhan", 4.5, ["shiv on", "chevonne"]), "Xarelto"]


@pytest.mark.parametrize(
    ("name", "text", "right"),
    [
        ("a.txt", "\ufeff# drugs\r\nXarelto\r\n\r\n Stifel, Nicolaus \r\nJosé", PLAIN),
        ("a.csv", 'Terms\nXarelto\n"Stifel, Nicolaus"\nJosé\n', PLAIN),
        ("a.csv", "Xarelto\nStifel, Nicolaus\nJosé\n", PLAIN),
        ("a.csv", "Staff;\n;\nTeam;Name\nx;Xarelto\n;\ny;Stifel, Nicolaus\n;José\n", PLAIN),
        ("a.json", json.dumps(PLAIN), PLAIN),
        ("a.csv", 'phrase,sounds like,boost\nSiobhan,"shiv on, chevonne",4.5\nXarelto,,', DETAILED),
        ("a.txt", "Boost\tSoundsLike\tTERM\n4,5\tshiv on|chevonne\tSiobhan\n\t\tXarelto", DETAILED),
        ("a.tsv", "Siobhan\t2\nXarelto\n", [Phrase("Siobhan", 2), "Xarelto"]),
        ("a.csv", "First Name,Last Name,Email\nKathryn,Meyers,k@m\n", ["Kathryn Meyers"]),
        ("a.csv", '```csv\n# of May\nTerm\nXarelto\n"Stifel,\nNicolaus"\nJosé\n```\n', PLAIN),
        ("a.csv", "sep=;\nSiobhan;2\nXarelto;\n", [Phrase("Siobhan", 2), "Xarelto"]),
        ("a.txt", "Kathryn\xa0Meyers\n", ["Kathryn Meyers"]),
        ("a.txt", "- Xarelto\n* Stifel, Nicolaus\n3. José\n", PLAIN),
        ("a.txt", "Xarelto, Lipitor, José\n", ["Xarelto", "Lipitor", "José"]),
        ("a.txt", "Stifel, Nicolaus\n", ["Stifel, Nicolaus"]),
        ("a.txt", "张晓雯、李建国\n浦东\n", ["张晓雯", "李建国", "浦东"]),
        ("a.csv", "Term,Boost\nXarelto,40\nTotal,40\n", [Phrase("Xarelto", 40)]),
        ("a.csv", "Term,Name\nTotal,Ann\nXarelto,Bob\n", ["Total", "Xarelto"]),
    ],
)
def test_a_glossary_is_read_as_people_save_it(tmp_path, name, text, right):
    (tmp_path / name).write_bytes(text.encode())
    assert read_phrases(tmp_path / name) == right


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("phrase,boost\nXarelto,high\n", "a.csv, line 2: the boost 'high' is not a number"),
        ("phrase,boost\nStifel, Nicolaus,2\n", "a.csv, line 2: 3 cells under a header of 2"),
        ("Drug,Dose\nXarelto,20 mg\n", "a.csv, line 1: several columns, and no header says"),
        ("Colleague,Desk\nAnn,4\nMarc,7\nBo,9\n", "a.csv, line 1: several columns"),
        ("Ann,5550100\nMarc,5550101\n", "a.csv, line 1: '5550100' is too large .* a boost"),
        ("Name,Weight\nAnn,82\n", "a.csv, line 2: '82' is too large"),
        ('phrase,boost\n"Xarelto,2\nb,1\n', "a.csv, line 2: unbalanced quotes"),
    ],
)
def test_a_doubtful_table_is_refused(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_phrases(tmp_path / "a.csv")


CONTACTS = ["Kathryn Meyers", "Kay", "Wexcombe, Inc.", "张晓雯", "Aetna"]
EXPORTS = {
    "google.csv": "First Name,Middle Name,Last Name,Nickname,Organization Name,Notes\n"
    'Kathryn,N.,Meyers,Kay,"Wexcombe, Inc.","one\ntwo"\n晓雯,,张,,,\n,,,,Aetna,\n,,,,Aetna,\n',
    "outlook.CSV": '"Title","First Name","Last Name","Nickname","Company","Keywords"\r\n'
    '"Dr","Kathryn","Meyers","Kay","Wexcombe, Inc.","golf"\r\n"","晓雯","张","","Aetna",""\r\n',
    "excel.csv": "Nachname;Vorname;Nickname;Firma;Telefon\nMeyers;Kathryn;Kay;Wexcombe, Inc.;555\n"
    "张;晓雯;;Aetna;556\n;;;;\nSumme;;;;2\n",
    "phone.vcf": "BEGIN:VCARD\r\nVERSION:3.0\r\nN:Meyers;Kathryn;N.;;\r\nFN:Kathryn Me\r\n yers\r\n"
    'item1.NICKNAME;X-LABEL="a:b":Kay\r\nORG:Wexcombe\\, Inc.;Sales\r\nTEL:555\r\nEND:VCARD\r\n'
    "BEGIN:VCARD\r\nVERSION:2.1\r\nPHOTO;BASE64:AAAA\r\n AA==\r\n"
    "N;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:=E5=BC=A0;=E6=99=93=\r\n=E9=9B=AF;;;\r\n"
    "org:Aetna\r\nEND:VCARD\r\n",
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_address_book_gives_names_nicknames_and_companies(tmp_path, name):
    (tmp_path / name).write_bytes(EXPORTS[name].encode())
    assert read_phrases(tmp_path / name) == CONTACTS


def test_a_card_may_name_its_charset_and_list_nicknames(tmp_path):
    card = "BEGIN:VCARD\nFN{};ENCODING=QUOTED-PRINTABLE:M=FCller\nNICKNAME:Jim,Jimmie\nEND:VCARD\n"
    (tmp_path / "a.vcf").write_text(card.format(";CHARSET=Windows-1252"))
    assert read_phrases(tmp_path / "a.vcf") == ["Müller", "Jim", "Jimmie"]
    (tmp_path / "a.vcf").write_text(card.format(""))
    with pytest.raises(InputError, match=r"a.vcf.*2: this name cannot be read as UTF-8"):
        read_phrases(tmp_path / "a.vcf")


def test_a_phonetic_name_is_how_that_name_sounds(tmp_path):
    (tmp_path / "a.csv").write_text("First Name,Last Name,Phonetic First Name\nNiamh,Daly,neev\n")
    assert read_phrases(tmp_path / "a.csv") == ["Niamh Daly", Phrase("Niamh", None, ["neev"])]


def test_a_workbook_is_refused_with_the_way_to_save_it(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(b"PK\3\4\xff")
    with pytest.raises(InputError, match="save it as CSV UTF-8"):
        read_phrases(tmp_path / "a.xlsx")
