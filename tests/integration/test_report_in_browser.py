"""The report in headless Chromium: on a desktop, on a phone and on A4.

Set VIDGLOSS_SCREENSHOTS to a folder to keep a picture of each section, and the PDF.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from made_up_report import MARKUP, SMALL, caption_page, change_predictions, page_of, study_folder
from made_up_study import SEGMENTS, translations
from playwright.sync_api import expect, sync_playwright
from sacrebleu import sentence_chrf

from benchmarks.report_page import OFFLINE
from vidgloss.runs import Run

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 844}
A4_TEXT_WIDTH = 703  # pixels: 210 mm less the margins
TEXT, CONFORMER, MASKED = "en-zh/text/none/vatex", "en-zh/conformer/none/vatex", "en-zh/conformer/end30/vatex"
# What reaches past the page's edge, or would have to be scrolled within its box.
CUT_OFF = """() => [...document.querySelectorAll("body *")]
    .filter((e) => e.checkVisibility() && !e.closest("select"))
    .filter((e) => e.getBoundingClientRect().right > innerWidth + 1
        || (e.matches(".scroll") && e.scrollWidth > e.clientWidth + 1))
    .map((e) => e.outerHTML.slice(0, 120))"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("There is no chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def visit(browser):
    """Opens a report, which must then raise no error, open no dialogue and ask for nothing but itself."""
    faults, pages = [], []

    def visit(path, address="", size=DESKTOP):
        pages.append(page := browser.new_page(viewport=size))
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialogue: (faults.append(dialogue.message), dialogue.dismiss()))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda sent: sent.url.startswith((path.as_uri(), "data:")) or faults.append(sent.url))
        page.goto(path.as_uri() + address)
        return settled(page)

    yield visit
    for page in pages:
        page.close()
    assert not faults


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    """Each wrong clip is the next one. The first sentence has known words, and the second has markup."""
    folder, tables = study_folder(tmp_path_factory.mktemp("report")), ("mad-pretraining", "masking", "video-reliance")
    page_of(folder, *tables, **SMALL)
    for run, known in {TEXT: "a big dog runs home", CONFORMER: "a cat runs quickly home"}.items():
        texts = [{"text": known}, {"text": MARKUP, "cut": True}]
        change_predictions(folder, run, "test", lambda place, texts=texts: texts[place] if place < 2 else {})
    change_predictions(folder, MASKED, "test", lambda place: {"source": "a man <mask>"})
    clips = [{"media_id": f"clip{(place // 3 + 1) % 12}", "start": 0, "end": None} for place in range(len(SEGMENTS))]
    change_predictions(folder, CONFORMER, "test-other-clip", lambda place: {"clip": clips[place]})
    (folder / "report.html").write_text(page_of(folder, *tables, **SMALL), encoding="utf-8")
    return folder / "report.html"


@pytest.fixture
def screenshots(tmp_path):
    (folder := Path(os.environ.get("VIDGLOSS_SCREENSHOTS", tmp_path))).mkdir(parents=True, exist_ok=True)
    return folder


def settled(page):
    expect(page.locator("#shown")).to_have_attribute("aria-busy", "false")
    return page


def choose(page, menu, value):
    page.locator(f"select[name={menu}]").select_option(value)
    return settled(page)


def shown_ids(page):
    return settled(page).locator(".example h3").all_inner_texts()


def state(page):
    controls = [control.input_value() for control in settled(page).locator(".controls :is(select, input)").all()]
    return controls, page.locator("#shown").inner_text()


def test_search_covers_every_sentence_and_pages_hold_each_once(visit, made_up):
    page = visit(made_up)
    page.get_by_label("Search").fill("DOG sings")
    expected = [row["id"] for row in SEGMENTS if {"dog", "sings"} <= {*row["en"].split()}]
    expect(page.locator("#summary")).to_contain_text(f"{len(expected)} of 36 test sentences")
    found = shown_ids(page)
    for number in range(2, 2 + (len(expected) - 1) // 8):
        page.get_by_text("Next →").click()
        expect(page.locator("#position")).to_contain_text(f"Page {number} ")
        found += shown_ids(page)
    assert len(expected) > 8 and sorted(found) == sorted(expected)
    expect(page.get_by_text("Next →")).to_be_hidden()
    page.get_by_label("Search").fill("no such words")
    assert not shown_ids(page) and "0 of 36" in page.locator("#summary").inner_text()


def test_any_two_systems_are_ranked_by_sacrebleus_sentence_chrf(visit, made_up):
    one, other = "en-zh/text/end30/mad+vatex", MASKED
    page = choose(choose(choose(visit(made_up), "a", one), "b", other), "order", "a")
    leads = {
        row["id"]: sentence_chrf(ours, [row["zh"]]).score - sentence_chrf(theirs, [row["zh"]]).score
        for row, ours, theirs in zip(SEGMENTS, *(translations(Run.parse(run)) for run in (one, other)), strict=True)
    }
    assert [leads[name] for name in shown_ids(page)] == pytest.approx(sorted(leads.values())[:-9:-1], abs=0.2)
    expect(page.locator(".example").first).to_contain_text("As masked for Ba man <mask>")


def test_the_words_that_differ_are_marked(visit, made_up):
    lines = visit(made_up, f"#examples?a={TEXT}&b={CONFORMER}&q=clip0/0").locator(".example .said")
    marked = [line.locator("mark").all_inner_texts() for line in lines.all()]
    assert marked == [[], [], ["big", "dog"], ["cat", "quickly"]]


def test_markup_stays_text_in_outputs_and_in_addresses(visit, made_up):
    page = visit(made_up, "#examples?a=<b>&order=<b>&page=99&q=<script>alert(1)")
    assert page.locator(".example .text").all_inner_texts()[-2:] == [MARKUP] * 2
    expect(page.locator(".example")).to_contain_text("cut at the length limit")
    expect(page.locator("#summary")).to_contain_text("hold “<script>alert(1)”")
    assert page.locator("#examples :is(script, img)").count() == 0


def test_a_wrong_clip_example_names_the_clip_that_was_given(visit, made_up):
    page = visit(made_up, f"#examples?a={CONFORMER}/test-other-clip&b={CONFORMER}&q=clip4/0")
    expect(page.locator(".clip")).to_have_text(["Clip given to B: clip4, 0 s to 10 s", "Wrong clip, given to A: clip5"])


def test_back_forward_and_a_shared_address_restore_a_view_and_its_menus(visit, made_up):
    page = visit(made_up, "#tables")
    states = [state(page), state(choose(page, "pair", f"en-zh/conformer/end30/mad+vatex {MASKED}"))]
    page.get_by_label("Search").press_sequentially("red")
    states += [state(page), state(choose(page, "order", "worst"))]
    assert len({text for _, text in states}) == 4
    assert state(visit(made_up, "#" + page.url.partition("#")[2])) == states[-1]
    for move, wanted in [(page.go_back, 2), (page.go_back, 1), (page.go_back, 0), (page.go_forward, 1)]:
        move()
        expect(page.locator("#shown")).to_have_text(states[wanted][1], use_inner_text=True)
        assert state(page) == states[wanted]


def test_a_caption_shows_the_detectors_moment_against_the_fixed_cut(visit, tmp_path):
    (path := tmp_path / "report.html").write_text(caption_page(study_folder(tmp_path)), encoding="utf-8")
    card = visit(path, "#examples?b=av/teacher/share-0.5&q=e3").locator(".example")
    waits = ["Proposed at 50%: after 2 s", "Naive method at 50%: after 3 s", "Fixed cut: after 3 s"]
    expect(card.locator(".lane")).to_have_text(waits)
    assert [line.get_attribute("x1") for line in card.locator(".moment").all()] == ["50%", "75%", "75%"]
    assert card.locator(".moment.cut").count() == 1
    assert card.locator("polyline").get_attribute("points") == "25,100 50,25 100,0"
    assert card.locator(".score").all_inner_texts()[1] == "100.0"


def test_a_tables_pdf_holds_that_table_alone(visit, made_up, tmp_path):
    page = visit(made_up)
    page.evaluate("() => { window.print = () => {} }")  # headless, there is no dialogue to wait in
    page.locator("#table-masking").get_by_role("button", name="PDF").click()
    alone = pdf_text(page, tmp_path / "table.pdf")
    assert "with part of the source masked" in alone and "Findings" not in alone and "right clip" not in alone
    assert "Findings" in pdf_text(page, tmp_path / "page.pdf")


def pdf_text(page, path):
    if not shutil.which("pdftotext"):
        pytest.skip("There is no pdftotext on PATH.")
    page.pdf(path=path, prefer_css_page_size=True)
    return subprocess.run(["pdftotext", "-raw", path, "-"], capture_output=True, encoding="utf-8", check=True).stdout


def test_the_widest_tables_fit_a_desktop_and_a4(visit, tmp_path):
    settings = {"seeds": 2, "translation": {"masks": ["none", "random30"]}}  # with COMET, and a spread on each score
    html = page_of(study_folder(tmp_path), "mad-pretraining", "masking", "video-reliance", **settings)
    (path := tmp_path / "report.html").write_text(html, encoding="utf-8")
    page = visit(path)
    assert page.evaluate(CUT_OFF) == []
    page.set_viewport_size({"width": A4_TEXT_WIDTH, "height": 1000})
    page.emulate_media(media="print")
    assert page.evaluate(CUT_OFF) == []


def test_the_demos_first_screen_has_its_subject_and_every_finding(visit, demo):
    page = visit(demo / "report.html")
    for part in page.locator("header > *, .findings > div").all():
        expect(part).to_be_in_viewport(ratio=1)
    for link in page.locator(".findings a").all():
        link.click()
        expect(page.locator(f"{link.get_attribute('href')} h3")).to_be_in_viewport()
    assert page.locator(".findings a").count() == 7


def test_no_view_of_the_demo_starts_empty_or_lacks_frames(visit, demo):
    page = visit(demo / "report.html")
    pairs = page.locator("select[name=pair] optgroup option").evaluate_all("options => options.map(o => o.value)")
    assert len(pairs) > 20
    for pair in pairs:
        cards = choose(page, "pair", pair).locator(".example")
        images = [image.get_attribute("src") for image in cards.first.locator("img").all()]
        assert cards.count() == 8 and len({*images}) == 1 + ("other-clip" in pair), pair


def test_the_demos_downloads_are_the_studys_own_files(visit, demo):
    page = visit(demo / "report.html")
    for name, label, suffix in [
        *(("tables/masking", *kind) for kind in (("LaTeX", ".tex"), ("TSV", ".tsv"))),
        *(("figures/latency-quality", *kind) for kind in (("PDF", ".pdf"), ("TSV", ".tsv"))),
    ]:
        with page.expect_download() as started:
            page.locator("#" + name.replace("s/", "-")).get_by_role("link", name=label).click()
        assert started.value.suggested_filename == Path(name).name + suffix
        assert started.value.path().read_bytes() == (demo / (name + suffix)).read_bytes()


def test_the_demos_figures_define_their_terms_and_end_at_100(visit, demo):
    page = visit(demo / "report.html")
    for name, terms in {"caption-training": {"S", "F", "Proposed"}, "latency-quality": {"ST", "Visual only"}}.items():
        figure = page.locator(f"#figure-{name}")
        assert terms <= {*figure.locator("dt").all_inner_texts()}
        assert max(map(float, figure.locator("text.y").all_text_contents())) == 100


@pytest.mark.parametrize(("name", "size"), [("desktop", DESKTOP), ("phone", PHONE)])
def test_nothing_of_the_demo_is_cut_off_on_a_screen(visit, demo, screenshots, name, size):
    page = visit(demo / "report.html", size=size)
    page.screenshot(path=screenshots / f"{name}.png")
    for section in page.locator("section").all():
        section.screenshot(path=screenshots / f"{name}-{section.get_attribute('id')}.png", style="nav { opacity: 0 }")
    for task, system in {
        "translation": f"{CONFORMER}/test-other-clip",
        "captions": "av/student-s0.6/detector-0.33",
    }.items():
        choose(page, "a", system).locator(".example").first.screenshot(path=screenshots / f"{name}-{task}.png")
        assert page.evaluate(CUT_OFF) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        assert all(text.bounding_box()["width"] > 300 for text in page.locator(".example .text").all())


def test_nothing_of_the_demo_is_cut_off_on_a4(visit, demo, screenshots):
    page = visit(demo / "report.html", size={"width": A4_TEXT_WIDTH, "height": 1000})
    numbers = page.locator(".scroll td.number").all_text_contents()
    page.emulate_media(media="print")
    assert page.evaluate(CUT_OFF) == []
    printed = re.sub(r"\s", "", pdf_text(page, screenshots / "a4.pdf"))
    assert len(numbers) > 500 and not [word for text in numbers for word in text.split() if word not in printed]
    assert re.search(rb"MediaBox \[0 0 59[45]\S* 84[12]", (screenshots / "a4.pdf").read_bytes())
