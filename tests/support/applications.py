"""Real applications on loopback: DokuWiki and Django's admin, each with data of its own."""

import hashlib
import os
import re
import sqlite3
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing, contextmanager
from http.cookiejar import MozillaCookieJar
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from support.commands import write_tree
from support.realservers import free_port, listening, program

WIKI_PAGES = {
    "start": "====== Harbour ======\nSee [[tides]], [[birds:curlew]] and [[deleting_pages]].",
    "tides": "====== Tides ======\nThe ebb follows the moon. Back to [[start]].",
    "birds/curlew": "====== Curlew ======\nA wader with a long, curved bill.",
    "deleting_pages": "====== Deleting pages ======\nSave one empty to remove it.",
}

# These two would call their makers.
_WITHOUT_PLUGINS = "<?php $plugins['extension'] = $plugins['popularity'] = 0;"


class Application(NamedTuple):
    url: str
    log_in: Callable  # Given a path, it saves an administrator's cookies there, as curl would.
    content: Callable  # All that a visitor could change.
    end_sessions: Callable


def _log_in(url, path, fields):
    jar = MozillaCookieJar(path)
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(jar))
    form = browser.open(url).read().decode()
    hidden = re.findall(r'type="hidden" name="([^"]*)" value="([^"]*)"', form)
    browser.open(url, urlencode(dict(hidden) | fields).encode()).read()
    jar.save(ignore_discard=True)
    return path


@contextmanager
def dokuwiki(pages=WIKI_PAGES, private=False, settings=""):
    """Debian's, under PHP's own server. A private one shows nothing without a login."""
    with tempfile.TemporaryDirectory(prefix="tcpcrawl-wiki-") as name:
        home, port = Path(name), free_port()
        folders = "attic cache index locks log media media_attic media_meta meta pages tmp"
        for folder in [*folders.split(), "sessions"]:
            (home / "data" / folder).mkdir(parents=True)
        users = f"admin:{hashlib.md5(b'secret').hexdigest()}:Admin:admin@wiki.invalid:admin,user\n"
        write_tree(home, {f"data/pages/{page}.txt": text for page, text in pages.items()})
        write_tree(
            home,
            {
                "first.php": f"<?php define('DOKU_CONF', '{home}/conf/');",
                "conf/acl.auth.php": f"* @ALL {0 if private else 1}\n* @user 16\n",
                "conf/users.auth.php": users,
                "conf/local.php": f"""<?php $conf['savedir'] = '{home}/data';
                    $conf['auth_security_timeout'] = -1;  // Or a session outlives its user.
                    $conf['useacl'] = 1; $conf['superuser'] = '@admin'; $conf['indexdelay'] = 0;
                    $conf['updatecheck'] = $conf['dnslookups'] = 0; $conf['license'] = '';
                    {settings}""",
                "conf/plugins.local.php": _WITHOUT_PLUGINS,
            },
        )
        url = f"http://127.0.0.1:{port}/doku.php"
        command = [
            *(
                program("php"),
                "-d",
                f"auto_prepend_file={home}/first.php",
                "-d",
                "display_errors=0",
            ),
            *("-d", f"session.save_path={home}/data/sessions", "-d", "opcache.enable_cli=1"),
            *("-S", f"127.0.0.1:{port}", "-t", "/usr/share/dokuwiki"),
        ]

        def content():
            places = (home / "data/pages", home / "data/media", home / "conf")
            files = (path for place in places for path in place.rglob("*") if path.is_file())
            return {path: path.read_bytes() for path in files if path.name != "users.auth.php"}

        def log_in(path):
            return _log_in(f"{url}?id=start&do=login", path, {"u": "admin", "p": "secret"})

        with listening(command, port):
            yield Application(
                url, log_in, content, lambda: (home / "conf/users.auth.php").write_text("")
            )


_DJANGO_SITE = """
import sys
from django.conf import settings

CONTRIB = ("admin", "auth", "contenttypes", "sessions", "messages", "staticfiles")
PROCESSORS = ["django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages"]
settings.configure(
    DEBUG=True, SECRET_KEY="test", ROOT_URLCONF=__name__, STATIC_URL="/static/",
    INSTALLED_APPS=[f"django.contrib.{name}" for name in CONTRIB],
    MIDDLEWARE=["django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware"],
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True,
        "OPTIONS": {"context_processors": PROCESSORS}}],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": sys.argv[1]}},
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
)
import django
django.setup()
from django.contrib import admin
from django.contrib.auth.models import Group, User
from django.core.management import call_command
from django.http import HttpResponseRedirect
from django.urls import path

def purge(request, number):  # As a site's own code often does: on a plain GET.
    Group.objects.filter(id=number).delete()
    return HttpResponseRedirect("/admin/")

admin.site.site_url = "/admin/groups/1/purge/"
urlpatterns = [path("admin/groups/<int:number>/purge/", purge), path("admin/", admin.site.urls)]
call_command("migrate", verbosity=0)
User.objects.create_superuser("admin", password="secret")
User.objects.create_user("student")
Group.objects.create(name="tutors")
call_command("runserver", sys.argv[2], use_reloader=False)
"""


@contextmanager
def django_admin():
    with tempfile.TemporaryDirectory(prefix="tcpcrawl-django-") as name:
        database, port = os.path.join(name, "site.db"), free_port()
        url = f"http://127.0.0.1:{port}/admin/"

        def execute(*statements):
            with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
                return [connection.execute(each).fetchall() for each in statements]

        tables = ("auth_user", "auth_group", "django_admin_log", "django_session")
        with listening([sys.executable, "-c", _DJANGO_SITE, database, str(port)], port):
            yield Application(
                url,
                lambda path: _log_in(
                    f"{url}login/?next=/admin/", path, {"username": "admin", "password": "secret"}
                ),
                lambda: execute(*(f"SELECT * FROM {table}" for table in tables)),
                lambda: execute("DELETE FROM django_session"),
            )
