import pytest


@pytest.mark.parametrize("width", [360, 1200])
def test_the_page_in_a_browser(report, markup, in_browser, width):
    seen = in_browser(report / "report.html", width)
    assert seen["title"] == "Checked claims"
    assert markup in seen["text"]
    assert seen["fonts"] == ["loaded"]
    assert seen["pictures"] == [True]
    assert seen["stacked"] and all(seen["stacked"])
    assert seen["overflow"] == 0
    assert seen["scrolling"] == 0
