"""The page of `compare --html`, in a real Chromium."""

import pytest

HOSTILE = '</pre><img src=x onerror="window.ran=1"><script>window.ran=1</script>{{ 7*7 }}'
PAGE = f"<body><p>The web&amp;web 42 net</p>{HOSTILE}"


@pytest.fixture
def lecture(browser, one_lab):
    tab, troubles = browser.new_page(viewport={"width": 1280, "height": 720}), []
    tab.on("pageerror", troubles.append)
    tab.on("console", lambda message: troubles.append(message.text))
    tab.on("request", lambda sent: sent.url.endswith("/out.html") or troubles.append(sent.url))

    def open_for(content):
        (one_lab.home / "<i>p.html").write_text(content)
        one_lab.analyze("compare", "<i>p.html", "--html", "out.html")
        tab.goto((one_lab.home / "out.html").as_uri())
        return tab

    yield open_for
    tab.close()
    assert troubles == []


def shown_steps(tab):
    return [step.get_attribute("id") for step in tab.locator(".step:visible").all()]


def struck_out(tab):
    return tab.eval_on_selector_all(
        "#source pre del",
        "all => all.filter(e => getComputedStyle(e).textDecorationLine != 'none')"
        ".map(e => e.textContent)",
    )


def test_the_keyboard_steps_through_the_stages(lecture):
    tab = lecture(PAGE)
    tab.keyboard.press("ArrowLeft")
    assert (shown_steps(tab), tab.is_visible("#source")) == (["connect"], False)
    tab.click("nav a[href='#top-links']")
    tab.wait_for_selector("#top-links", state="visible")
    tab.keyboard.press("ArrowRight")
    assert shown_steps(tab) == ["text"]
    assert "<p>" in struck_out(tab) and "&amp;" not in struck_out(tab)
    tab.keyboard.press("ArrowRight")
    assert "&amp;" in struck_out(tab) and "The" not in struck_out(tab)

    tab.focus("nav a[href='#result']")
    tab.keyboard.press("Enter")
    tab.wait_for_selector("#result", state="visible")
    assert {"The", " 42 "} <= set(struck_out(tab)) and "web" not in struck_out(tab)
    web, net = (bar.bounding_box()["width"] for bar in tab.locator(".bar.word").all())
    assert web == pytest.approx(2 * net, abs=1)


def test_page_text_stays_text(lecture):
    tab = lecture(PAGE)
    assert tab.text_content("#source pre") == PAGE
    assert (tab.evaluate("window.ran"), tab.locator("img, h1 i").count()) == (None, 0)


def test_print_has_every_step_and_a_phone_no_sideways_scrolling(lecture):
    tab = lecture(PAGE)
    tab.set_viewport_size({"width": 400, "height": 700})
    assert tab.evaluate("document.documentElement.scrollWidth") == 400
    tab.emulate_media(media="print")
    assert len(shown_steps(tab)) == 21
    assert 3 <= tab.pdf().count(b"/Type /Page\n") <= 8


def test_a_large_page_gives_a_small_one(lecture, one_lab):
    tab = lecture("<p>many words, many tags</p>\n" * 180_000)
    assert (one_lab.home / "out.html").stat().st_size < 1_000_000
    assert tab.text_content("#result td:last-child") == "180000"


@pytest.mark.parametrize("key", ["PageDown", "Space"])
def test_a_presenters_remote_brings_every_panel_onto_a_projector(lecture, key):
    tab = lecture(PAGE)
    unseen = """() => [...document.querySelectorAll(".panel:not(details *)")].filter((panel) => {
        const box = panel.getBoundingClientRect();
        if (box.height && box.top >= 0 && box.bottom <= innerHeight + 1) panel.wasShown = true;
        return !panel.wasShown;
    }).length"""
    for _ in range(50):
        if not tab.evaluate(unseen):
            break
        tab.keyboard.press(key)
    assert (tab.evaluate(unseen), shown_steps(tab)) == (0, ["result"])
    assert tab.eval_on_selector(".code", "e => parseFloat(getComputedStyle(e).fontSize)") >= 18


def test_matching_functions_are_level(lecture):
    tab = lecture(PAGE)
    tab.click("nav a[href='#text']")
    tab.click("#text summary >> text=Function by function")
    for name in ("read_markup", "read_tag", "read_raw_text", "release"):
        awk, python = (
            tab.locator("#text .line:visible", has_text=f"{word} {name}(").bounding_box()
            for word in ("function", "def")
        )
        assert awk["x"] < python["x"] and abs(awk["y"] - python["y"]) < 50  # A comment's height.
    assert "Only for speed" not in tab.inner_text("#text")


def test_in_and_out_show_the_same_stretch_where_something_happens(lecture):
    head = "<head>" + '<meta name="filler">\n' * 40 + "</head>"
    filler = "".join(f"<p>{letter}{letter}x</p>\n" for letter in "bcdefghijk")
    tab = lecture(f'{head}<body>{filler}<a href="z.html">Über ÜBER</a> one&amp;two the</body>')

    def sample(stage):
        return [tab.text_content(f"#{stage} .{side}").splitlines() for side in ("in", "out")]

    assert sample("connect")[0][-1] == "\\r\\n   ← a blank line ends the head"
    reply, body = sample("fetch")
    assert reply[-len(body) - 1 :] == ["\\r\\n   ← a blank line ends the head", *body]
    given, output = sample("text")
    assert given[0] == "<p>bbx</p>" and output == [line[3:6] for line in given if line[3:6]]
    assert sample("links")[0] == ['<a href="z.html">Über ÜBER</a> …']
    assert sample("entities") == [["one&amp;two the"], ["one two the"]]
    assert sample("fold") == [["2 Über"], ["2 über"]]
    given, output = sample("stopwords")
    assert "1 the" in given and output == [line for line in given if line != "1 the"]


def test_a_stage_with_nothing_to_do_says_that_it_shows_an_example(lecture):
    tab = lecture(PAGE)
    assert "here is an example" in tab.text_content("#fold .data")
    assert "3 café" in tab.text_content("#fold .out")


def test_the_walk_goes_request_by_request(lecture):
    tab = lecture(PAGE)
    tab.click("nav a[href='#walk']")
    tab.wait_for_selector("#walk", state="visible")
    for _ in range(3):
        tab.keyboard.press("ArrowRight")
    assert tab.inner_text(".current h2").startswith("Depth 1: GET /schedule.html")
    assert tab.locator(".current .links li").all_inner_texts()[-1] == "/ seen"
    assert tab.locator(".current .queue li").all_inner_texts() == [
        "/notes/ depth 1",
        "/syllabus.pdf depth 1",
        "/notes/sockets.html depth 2",
        "/notes/filters.html depth 2",
    ]
    assert tab.locator(".current .seen-set li").count() == 7
    assert tab.inner_text("nav a[aria-current]") == "walk"
