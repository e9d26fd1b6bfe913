-- An album's tables, version 1. docs/album.md says what users may rely on.

CREATE TABLE album (            -- one row
    network TEXT,               -- a built-in network's name, or the path of its description
    fingerprint INTEGER,        -- a checksum of its weights and input; NULL until it has run
    features INTEGER,           -- the length of its vectors
    threshold REAL,             -- these two are from its description
    deviation REAL,
    face_mode INTEGER,          -- --faces: 0 auto, 1 whole, 2 detect
    min_face INTEGER,
    detector TEXT,
    next_face INTEGER NOT NULL,
    next_group INTEGER NOT NULL,
    erasing INTEGER NOT NULL    -- 1 until the file has been rewritten after `forget`
);
INSERT INTO album (next_face, next_group, erasing) VALUES (1, 1, 0);

CREATE TABLE folders (
    path TEXT PRIMARY KEY,
    problem TEXT                -- why the last scan could not read it
);

CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,
    photo INTEGER,              -- with an error: the photo that it held before
    error TEXT,                 -- why it could not be decoded
    away INTEGER NOT NULL DEFAULT 0,    -- 1: the last scan could not read its folder
    size INTEGER NOT NULL,
    stamp INTEGER NOT NULL,     -- follows from the file's times
    tags_stamp INTEGER NOT NULL DEFAULT 0   -- from its sidecars' when they were read; 0 for none
);
CREATE INDEX files_by_photo ON files (photo);
CREATE INDEX failed_files ON files (path) WHERE error IS NOT NULL;

CREATE TABLE photos (           -- one for each content; videos too
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    file INTEGER,               -- the first that holds it; NULL if none does
    size INTEGER NOT NULL,
    hash BLOB,
    width INTEGER NOT NULL,     -- upright
    height INTEGER NOT NULL,
    taken TEXT NOT NULL,        -- as 2019-07-21T14:03:59
    video INTEGER NOT NULL DEFAULT 0,
    stale INTEGER NOT NULL DEFAULT 0,   -- 1: it is to be decoded again
    gone INTEGER                -- when its last file went, in seconds since 1970
);
CREATE INDEX photos_by_content ON photos (size, hash);
CREATE INDEX photos_by_date ON photos (taken) WHERE file IS NOT NULL;
CREATE INDEX videos ON photos (file) WHERE video;
CREATE INDEX stale_photos ON photos (id) WHERE stale;
CREATE INDEX gone_photos ON photos (gone) WHERE gone IS NOT NULL;

CREATE TABLE people (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    born TEXT,
    became INTEGER,             -- of a former name: the person whom it now stands for
    changed INTEGER NOT NULL DEFAULT 0  -- 1: their suggestions are out of date
);
CREATE INDEX people_by_name ON people (name);

CREATE TABLE faces (
    place INTEGER PRIMARY KEY,          -- keeps a group's rows together, so naming it writes little
    id INTEGER NOT NULL UNIQUE,
    photo INTEGER NOT NULL,
    present INTEGER NOT NULL DEFAULT 1, -- 0: no file holds the photo
    state INTEGER NOT NULL DEFAULT 1,   -- 1 unnamed, 2 suggested, 4 confirmed, 8 ignored,
                                        -- 16 forgotten, 32 a tag that was taken back
    person INTEGER,
    group_id INTEGER,
    fresh INTEGER NOT NULL DEFAULT 0,   -- it awaits: 1 a suggestion, 2 a group too
    repeat INTEGER NOT NULL DEFAULT 0,  -- 1: it is another's double, as in a burst
    score REAL,                         -- of a suggestion
    quality REAL NOT NULL DEFAULT 0,
    taken INTEGER NOT NULL,             -- the photo's, as 20190721140359
    start_time REAL,                    -- seconds in a video: a track, and its best frame
    end_time REAL,
    time REAL,
    x INTEGER NOT NULL,                 -- the box; all 0 for a name on the whole photo
    y INTEGER NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    detected INTEGER NOT NULL,          -- 0: a user or a tag gave the box
    by_tag INTEGER NOT NULL DEFAULT 0,  -- 1: a tag confirmed it, and not the user
    pinned INTEGER NOT NULL DEFAULT 0,  -- 1: the user chose its group, or that it has none
    former TEXT,                        -- checksums of the names that answers took from it: ,1,2,
    pack AS (CASE WHEN place >> 31 THEN place >> 31 << 31 ELSE place >> 9 << 9 END)
);
CREATE INDEX faces_by_photo ON faces (photo);
CREATE INDEX faces_by_person ON faces (person, present, state, quality, id)
    WHERE person IS NOT NULL;
CREATE INDEX faces_by_group ON faces (group_id, present, state, quality, id);
CREATE INDEX absent_faces ON faces (x, y) WHERE NOT present;
CREATE INDEX fresh_faces ON faces (fresh) WHERE fresh;

CREATE TABLE vectors (
    face INTEGER PRIMARY KEY,
    vector BLOB NOT NULL        -- of length 1, in little-endian half precision
);

CREATE TABLE vector_packs (     -- these two are copies that are quick to load
    id INTEGER PRIMARY KEY,     -- a face's id / 128
    faces BLOB NOT NULL
);

CREATE TABLE label_packs (
    id INTEGER PRIMARY KEY,     -- a face's `pack`
    faces BLOB                  -- NULL: it is out of date
);

CREATE TABLE thumbnails (
    face INTEGER PRIMARY KEY,
    jpeg BLOB NOT NULL
);

CREATE TABLE answers (          -- those that `undo` can take back, in order
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL
);

CREATE TABLE rejections (       -- the face is not that person, or not of that group
    face INTEGER NOT NULL,
    person INTEGER,
    group_id INTEGER,
    answer INTEGER NOT NULL
);
CREATE INDEX rejections_by_face ON rejections (face);

CREATE TABLE undo_faces (       -- the faces of an answer, as they were before it
    answer INTEGER NOT NULL,
    face INTEGER NOT NULL,
    state INTEGER NOT NULL,
    person INTEGER,
    group_id INTEGER,
    by_tag INTEGER NOT NULL,
    pinned INTEGER NOT NULL,
    PRIMARY KEY (answer, face)
) WITHOUT ROWID;

CREATE TABLE undo_people (      -- likewise
    answer INTEGER NOT NULL,
    person INTEGER NOT NULL,
    born TEXT,
    made INTEGER NOT NULL,      -- 1: the answer brought them in
    PRIMARY KEY (answer, person)
) WITHOUT ROWID;

-- Whatever changes a person's confirmed faces marks the person. Whatever changes what a pack holds
-- deletes or empties the pack.

CREATE TRIGGER confirmed_face_changes AFTER UPDATE OF present, state, person, detected ON faces
WHEN old.state = 4 OR new.state = 4 BEGIN
    UPDATE people SET changed = 1 WHERE id = old.person AND NOT changed;
    UPDATE people SET changed = 1 WHERE id = new.person AND NOT changed;
END;

CREATE TRIGGER vector_comes AFTER INSERT ON vectors BEGIN
    UPDATE people SET changed = 1 WHERE id = (SELECT person FROM faces WHERE id = new.face);
    DELETE FROM vector_packs WHERE id = new.face / 128;
END;

CREATE TRIGGER vector_goes AFTER DELETE ON vectors BEGIN
    DELETE FROM vector_packs WHERE id = old.face / 128;
END;

CREATE TRIGGER packed_face_changes AFTER UPDATE OF photo, taken, quality, start_time, end_time
ON faces BEGIN
    DELETE FROM vector_packs WHERE id = old.id / 128;
END;

CREATE TRIGGER label_changes
AFTER UPDATE OF place, present, state, person, group_id, fresh, repeat, score ON faces BEGIN
    UPDATE label_packs SET faces = NULL WHERE id = old.pack AND faces IS NOT NULL;
END;

CREATE TRIGGER face_moves AFTER UPDATE OF place ON faces BEGIN
    INSERT INTO label_packs VALUES (new.pack, NULL)
    ON CONFLICT (id) DO UPDATE SET faces = NULL WHERE faces IS NOT NULL;
END;

CREATE TRIGGER face_comes AFTER INSERT ON faces BEGIN
    UPDATE album SET next_face = max(next_face, new.id + 1);
    INSERT INTO label_packs VALUES (new.pack, NULL)
    ON CONFLICT (id) DO UPDATE SET faces = NULL WHERE faces IS NOT NULL;
END;

CREATE TRIGGER face_goes AFTER DELETE ON faces BEGIN
    UPDATE people SET changed = 1 WHERE id = old.person;
    DELETE FROM vectors WHERE face = old.id;
    DELETE FROM thumbnails WHERE face = old.id;
    UPDATE label_packs SET faces = NULL WHERE id = old.pack;
END;

CREATE VIEW face_records AS     -- much as `neocog album faces` prints them
SELECT faces.id AS face, files.path AS file, photos.taken AS taken,
       x, y, faces.width AS width, faces.height AS height, group_id, people.name AS person,
       CASE state WHEN 4 THEN 'confirmed' WHEN 2 THEN 'suggested' ELSE 'unnamed' END AS state,
       score, quality, start_time, end_time
FROM faces
JOIN photos ON photos.id = faces.photo
JOIN files ON files.id = photos.file
LEFT JOIN people ON people.id = faces.person
WHERE faces.state <= 4;
