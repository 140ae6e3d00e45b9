-- A store of format 1. Every later release must open it, so this file never changes.
PRAGMA journal_mode = WAL;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE items (
    profile INTEGER, name TEXT, number INTEGER, brief BLOB, full BLOB, UNIQUE (profile, name)
);
INSERT INTO "items" VALUES(1,'phrases',1,CAST('["Xarelto",{"text":"Niamh","boost":2.0,"sounds_like":["neeve"]}]' AS BLOB),CAST('' AS BLOB));
INSERT INTO "items" VALUES(1,'document:cc3b59f66111e38076cc2caa5f08dc6a',2,CAST('{"name":"note","text":"Ask Dr Okonkwo."}' AS BLOB),CAST('' AS BLOB));
INSERT INTO "items" VALUES(1,'feedback:6c8fd0031376afc4e258e1554b6d880a',3,CAST('{"text":"call Siobhan","room":"hall","hour":7.5,"decoded":true,"mistakes":[["call","shivon","","Siobhan",true]],"terms":["Siobhan"]}' AS BLOB),CAST('{"id":"u1","hypotheses":[{"text":"call shivon","score":-1.5}],"text":"call Siobhan","timestamp":"2026-06-01T07:30:00","room":"hall"}' AS BLOB));
CREATE TABLE owners (
    owner TEXT PRIMARY KEY, profiles INTEGER DEFAULT 0, removals INTEGER DEFAULT 0
);
INSERT INTO "owners" VALUES('anonymous',1,0);
CREATE TABLE profiles (
    id INTEGER PRIMARY KEY, owner TEXT, name TEXT, epoch TEXT, number INTEGER DEFAULT 0,
    items INTEGER DEFAULT 0, size INTEGER DEFAULT 0, holder TEXT, held_until REAL DEFAULT 0,
    UNIQUE (owner, name)
);
INSERT INTO "profiles" VALUES(1,'anonymous','a05c0ad62f73492b0276039a7963d7e7','814e01915f6d80cf',3,3,368,NULL,0.0);
CREATE INDEX in_order ON items (profile, number);
COMMIT;
