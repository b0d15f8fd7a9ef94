import gc

import pytest

import ferrule


@pytest.fixture(scope="module")
def xml():
    return ferrule.load("tinyxml2.h", pkg_config="tinyxml2").tinyxml2


def test_parsing(xml):
    doc = xml.XMLDocument()
    assert doc.Parse("<a n='7'><b>é</b><!--c--></a>") is xml.XML_SUCCESS
    root = doc.RootElement()
    del doc
    gc.collect()
    assert (root.IntAttribute("n"), root.IntAttribute("none", defaultValue=3), root.Attribute("none")) == (
        7,
        3,
        None,
    )
    assert root.FirstChildElement("b").GetText() == "é"
    assert type(root.LastChild()) is xml.XMLComment


def test_building_and_printing(xml):
    doc = xml.XMLDocument()
    root = doc.InsertEndChild(doc.NewElement("r"))
    for name, value in {"i": 2**40, "b": True, "d": 0.5, "s": "x"}.items():
        root.SetAttribute(name, value)
    printer = xml.XMLPrinter(compact=True)
    doc.Print(printer)
    assert printer.CStr() == '<r i="1099511627776" b="true" d="0.5" s="x"/>'


def test_errors(xml):
    doc = xml.XMLDocument()
    assert doc.Parse("<a><b></a>") == xml.XMLError.XML_ERROR_MISMATCHED_ELEMENT
    assert doc.RootElement() is None
