"""A browser for the tests of the HTML pages."""
import itertools
import shutil

import pytest

from tests.reports.render.browser import Browser


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    if not shutil.which("chromium"):
        pytest.skip("Debian's chromium package is not installed")
    started = Browser(tmp_path_factory.mktemp("profile"))
    yield started
    started.close()


@pytest.fixture
def browse(browser, tmp_path):
    """Opens a page. The test fails if a script does, or if the page asks for any other file."""
    numbers = itertools.count()

    def visit(page, picks="", **look):
        assert not browser.problems()
        path = tmp_path / f"page{next(numbers)}.html"
        path.write_text(page)
        browser.look(**look)
        browser.open(path.as_uri() + picks)
        return browser

    yield visit
    problems, browser.events = browser.problems(), []
    assert not problems
