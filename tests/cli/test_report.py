"""The report for a colleague: as a page in a real browser, and as Markdown."""

import json
import os
import re

import pytest
from conftest import PYTHON, Twinrun
from markdown_it import MarkdownIt
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

MARKUP = '</script><img src=x onerror="alert(1)"> @someone ``` [a](b)'


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    options = webdriver.ChromeOptions()
    for flag in ("headless", "no-sandbox", "disable-dev-shm-usage", "window-size=1400,1600"):
        options.add_argument(f"--{flag}")
    options.add_argument(
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"
    )
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    home = {"HOME": str(tmp_path_factory.mktemp("browser"))}
    service = Service("/usr/bin/chromedriver", env=os.environ | home)
    with webdriver.Chrome(options=options, service=service) as chromium:
        yield chromium


def show(browser, twinrun, session, *options):
    twinrun("export", session, "--plot", "summary", "-o", "report.html", *options)
    browser.get((twinrun.folder / "report.html").as_uri())
    assert browser.get_log("browser") == []


def texts(browser, selector):
    return [each.text for each in browser.find_elements(By.CSS_SELECTOR, selector)]


def point_at(browser, selector, right=0):
    target = browser.find_element(By.CSS_SELECTOR, selector)
    return webdriver.ActionChains(browser).move_to_element(target).move_by_offset(right, 0)


def test_the_page_has_the_verdict_and_plots_that_zoom_and_read_out(browser, twinrun, session):
    show(browser, twinrun, session)
    assert texts(browser, "h1") == twinrun("report", session, status=1).stdout.splitlines()[:1]
    assert texts(browser, ".fix") == ["--kernels upsample_bilinear2d_backward=deterministic"]
    assert {"The values there", "What amplified it", "Set-ups"} <= set(texts(browser, "h2"))
    assert texts(browser, ".emulated")[0].startswith("Emulated")
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    step, loss, gradients = texts(browser, "#growth .read-out span")[:3]
    assert (step, loss, gradients.split()[0]) == ("Step 0", "loss equal", "gradients")

    point_at(browser, "#growth .plot", 350).perform()
    assert texts(browser, "#growth .read-out span")[0] == "Step 4"
    point_at(browser, ".row canvas", -250).perform()
    assert re.fullmatch(r"Step 0, \S+, output: equal", texts(browser, "#map .read-out")[0])

    assert "0" in texts(browser, "#loss .dygraph-axis-label-x")
    drag = point_at(browser, "#growth .plot", 100).click_and_hold()
    drag.move_by_offset(100, 0).move_by_offset(100, 0).release().perform()
    assert "0" not in texts(browser, "#loss .dygraph-axis-label-x")
    point_at(browser, "#growth .plot", 100).double_click().perform()
    assert "0" in texts(browser, "#loss .dygraph-axis-label-x")


def test_the_page_sets_sessions_side_by_side_by_their_kernels(browser, twinrun, session):
    options = ["--steps", 5, "--set", "blocks=4", "--kernels", "deterministic"]
    twinrun("run", "interpolate", *options, "-o", "fixed.h5")
    show(browser, twinrun, session, "--with", "fixed.h5", "--curve", "output:block1")
    _, racing, fixed, pinned = texts(browser, "#growth .read-out span")
    assert racing.startswith("weights, shuffled (emulated) ")
    assert (fixed, pinned) == ("weights, deterministic equal", "block1: output equal")


def test_a_module_unfolds_on_the_page(browser, twinrun, session):
    show(browser, twinrun, session, "--unfold", "head")
    assert texts(browser, ".row button")[0] == "block0 ▸"
    browser.find_element(By.CSS_SELECTOR, ".row button").click()
    assert texts(browser, ".row button")[0] == "block0.conv"


def test_the_page_shows_the_chosen_rows_and_series(browser, twinrun, session):
    show(browser, twinrun, session, "--rows", "0:1")
    assert len(texts(browser, ".row button")) == 2
    for name in ("a.csv", "b.csv"):
        (twinrun.folder / name).write_text("step,loss,accuracy\n0,3.5,0.25\n1,2.5,0.75\n")
    twinrun("compare", "a.csv", "b.csv", "-o", "logs.h5", status=None)
    show(browser, twinrun, "logs.h5", "--logged", "accuracy")
    assert texts(browser, "#loss h2") == ["accuracy"]
    assert "0.25" in " ".join(texts(browser, "#loss .read-out span"))


@pytest.fixture(scope="module")
def marked_up(tmp_path_factory):
    """A session in which markup is a layer's name, a line of source and a part of the command."""
    twinrun = Twinrun(tmp_path_factory.mktemp("marked_up"))
    (twinrun.folder / "train.py").write_text(f"""import sys, torch
layer = torch.nn.Linear(2, 2)  # {MARKUP}
model = torch.nn.Sequential()
model.add_module(sys.argv[1], layer)
model(torch.ones(2))
""")
    command = [PYTHON, "train.py", MARKUP]
    twinrun("run", "-o", "s.h5", "--", *command, status=1)
    return twinrun.folder / "s.h5"


def test_text_from_a_session_stays_text_on_the_page(browser, twinrun, marked_up):
    show(browser, twinrun, marked_up)
    assert browser.find_elements(By.TAG_NAME, "img") == []
    assert browser.title.startswith("Diverged")
    assert texts(browser, ".marked")[0].endswith(MARKUP)
    assert MARKUP in [
        row.get_attribute("title") for row in browser.find_elements(By.TAG_NAME, "button")
    ]


def test_text_from_a_log_stays_text_in_markdown(twinrun):
    for name, last in (("a.jsonl", 1.5), ("b.jsonl", 2.5)):
        rows = ({"step": n, "loss": x, MARKUP: x * 2} for n, x in enumerate((3.5, 2.25, last)))
        (twinrun.folder / name).write_text("\n".join(map(json.dumps, rows)))
    twinrun("compare", "a.jsonl", "b.jsonl", "-o", "s.h5", status=1)
    twinrun("export", "s.h5", "--plot", "summary", "-o", "report.md")
    page = MarkdownIt().render((twinrun.folder / "report.md").read_text())
    assert page.startswith("<h3>Diverged at step 2")
    assert "<code>@someone</code>" in page
    assert not re.search("<img|<a |</script", page)


def test_a_long_log_gives_a_small_page_that_keeps_its_one_differing_step(browser, twinrun):
    for name, odd in (("a.csv", 0), ("b.csv", 1)):
        rows = (f"{n},{1 + n % 7 / 8 + odd * (n == 123457)}\n" for n in range(300_000))
        (twinrun.folder / name).write_text("step,loss\n" + "".join(rows))
    twinrun("compare", "a.csv", "b.csv", "-o", "s.h5", status=1)
    show(browser, twinrun, "s.h5")
    assert (twinrun.folder / "report.html").stat().st_size < 1_000_000
    assert texts(browser, "#growth .read-out span") == [
        "Steps from 123420, the worst of 60",
        "loss 1",
    ]


def test_only_the_summary_is_a_report_and_bad_options_are_refused(twinrun, session):
    export = ["export", session, "-o", "x.html", "--plot"]
    assert "Only --plot summary" in twinrun.refusal(*export, "loss")
    assert "no range of distances" in twinrun.refusal(*export, "summary", "--colours", "1:0")
    assert "no output of 'nope'" in twinrun.refusal(*export, "summary", "--curve", "output:nope")
    assert "counted from 0" in twinrun.refusal(*export, "summary", "--rows", "999:")
