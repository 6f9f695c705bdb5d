-- A format 2 catalog, of a crawl cut short by --max-pages.
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE aliases (key TEXT PRIMARY KEY, target_key TEXT);
CREATE TABLE files (  -- One row for each saved page, kept from run to run.
    key TEXT PRIMARY KEY, url TEXT, path TEXT, size INTEGER, digest TEXT,
    content_type TEXT, etag TEXT, last_modified TEXT, date TEXT, robots_tag TEXT,
    start TEXT, depth INTEGER, noindex INTEGER, gone INTEGER
);
INSERT INTO "files" VALUES('127.0.0.1:18080/','http://127.0.0.1:18080/','127.0.0.1:18080/index.html',46,'b31eb5acc78dcf624cf80947e42882a44c6606e91f7321c6563fa4e6d8c7436d','text/html','','','','','127.0.0.1:18080/',0,0,0);
INSERT INTO "files" VALUES('127.0.0.1:18080/old','http://127.0.0.1:18080/old','127.0.0.1:18080/old.html',5,'de6f409b01fbdaa75d759e9871b62b1ad4bba05b35d67e4b50bd90a2ae40bf47','text/html; charset=iso-8859-7','','','','','127.0.0.1:18080/',1,0,0);
CREATE TABLE finds (  -- One row for each file in found/ and files/.
    path TEXT PRIMARY KEY, id INTEGER, url TEXT, size INTEGER, score REAL, keywords TEXT
);
CREATE TABLE mirrored (folder TEXT);
CREATE TABLE numbers (id INTEGER PRIMARY KEY, key TEXT UNIQUE);
CREATE TABLE pending (  -- What the latest run has yet to visit, next first.
    key TEXT, url TEXT, depth INTEGER, referrer TEXT, score REAL
);
INSERT INTO "pending" VALUES('127.0.0.1:18080/later','http://127.0.0.1:18080/later',1,'http://127.0.0.1:18080/',0.0);
CREATE TABLE published (  -- One row for each file that a mirror wrote in its folder.
    path TEXT PRIMARY KEY, key TEXT, wanted TEXT, digest TEXT, earlier_digest TEXT
);
CREATE TABLE run (settings TEXT, state TEXT, scratch TEXT);
INSERT INTO "run" VALUES('{"start": "http://127.0.0.1:18080/", "depth": null, "order": "fifo", "links": "lab", "redirects": true, "include": [], "exclude": [], "max_pages": 2, "sitemap": false, "obey_robots": true, "delay": [0, 0], "window": null, "connections": 6, "timeout": 20, "max_size": 100000000, "contact": null, "ca_file": null, "verify": true, "prune": false, "has_secrets": false, "more_starts": [], "reach": "folder", "requisites": false, "command": "crawler", "aims": {}}','partial','.scratch-d1790258ddc2');
CREATE TABLE visits (  -- One row for each URL of the latest run.
    key TEXT PRIMARY KEY, url TEXT, host TEXT, depth INTEGER, referrer TEXT,
    outcome TEXT, status INTEGER, reason TEXT, location TEXT, target_key TEXT, final INTEGER
);
INSERT INTO "visits" VALUES('127.0.0.1:18080/','http://127.0.0.1:18080/','127.0.0.1:18080',0,'','new',200,'','','',1);
INSERT INTO "visits" VALUES('127.0.0.1:18080/old','http://127.0.0.1:18080/old','127.0.0.1:18080',1,'http://127.0.0.1:18080/','new',200,'','','',1);
COMMIT;
