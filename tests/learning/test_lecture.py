"""The page of `compare --html`, in a real Chromium."""

import pytest

HOSTILE = '</pre><img src=x onerror="window.ran=1"><script>window.ran=1</script>{{ 7*7 }}'
PAGE = f"<body><p>The web&amp;web 42 net</p>{HOSTILE}"


@pytest.fixture
def lecture(browser, one_lab):
    tab, troubles = browser.new_page(), []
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
    for _ in range(6):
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
    assert len(shown_steps(tab)) == 13
    assert tab.pdf().count(b"/Type /Page\n") >= 13


def test_a_large_page_gives_a_small_one(lecture, one_lab):
    tab = lecture("<p>many words, many tags</p>\n" * 180_000)
    assert (one_lab.home / "out.html").stat().st_size < 1_000_000
    assert tab.text_content("#result td:last-child") == "180000"
