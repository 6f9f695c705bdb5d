from support.scripted import Application, linking
from support.scripted_http2 import Http2Site


def test_robots_speak_http2_and_together_spare_a_slow_server(one_lab, cluster, authority):
    application = Application(0.2, workers=4)
    pages = {"/": linking(*range(30)), None: application}
    site = Http2Site(pages, authority.issue_cert("127.0.0.1"))
    for _ in range(2):
        cluster.start("robot")
    one_lab.crawl(site.url, 1, "--ca-file", authority.path, "--broker", cluster.url)
    site.stop()
    assert len(one_lab.saved()) == 31
    assert all(":path" in request.headers for request in site.log)
    assert application.most_waiting <= 8
