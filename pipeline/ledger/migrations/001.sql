-- docs/ledger.md describes every table and column. Never edit a released migration: add the next one.

CREATE TABLE runs (
  id         INTEGER PRIMARY KEY AUTOINCREMENT,
  pipeline   TEXT NOT NULL,
  status     TEXT NOT NULL,
  detail     TEXT NOT NULL,
  started_at TEXT NOT NULL,
  ended_at   TEXT,
  variables  TEXT,
  targets    TEXT,
  counts     TEXT,
  lock       TEXT NOT NULL,
  boot       TEXT NOT NULL,
  collected  INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX runs_running ON runs (id) WHERE status = 'running';

CREATE TABLE steps (
  run_id     INTEGER NOT NULL,
  address    TEXT NOT NULL,
  position   INTEGER NOT NULL,
  status     TEXT NOT NULL,
  detail     TEXT NOT NULL,
  attempt_id INTEGER,
  verdict_id INTEGER,
  case_id    INTEGER,
  PRIMARY KEY (run_id, address)
) STRICT, WITHOUT ROWID;

CREATE TABLE attempts (
  id         INTEGER PRIMARY KEY AUTOINCREMENT,
  run_id     INTEGER NOT NULL,
  pipeline   TEXT NOT NULL,
  address    TEXT NOT NULL,
  key        TEXT NOT NULL,
  try        INTEGER NOT NULL,
  round_id   INTEGER,
  reason     TEXT NOT NULL,
  params     TEXT,
  fixes      TEXT,
  log        TEXT NOT NULL,
  started_at TEXT NOT NULL,
  ending     TEXT NOT NULL,
  exit_code  INTEGER NOT NULL,
  seconds    REAL NOT NULL,
  dollars    REAL NOT NULL,
  outputs    TEXT,
  readings   TEXT,
  report     TEXT,
  recipe     TEXT
) STRICT;
CREATE INDEX attempts_key ON attempts (key);
CREATE INDEX attempts_address ON attempts (address);
CREATE INDEX attempts_run ON attempts (run_id);
CREATE INDEX attempts_round ON attempts (round_id) WHERE round_id IS NOT NULL;

CREATE TABLE deeds (
  identity   TEXT NOT NULL,
  attempt_id INTEGER NOT NULL,
  PRIMARY KEY (identity, attempt_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE verdicts (
  id          INTEGER PRIMARY KEY AUTOINCREMENT,
  run_id      INTEGER NOT NULL,
  pipeline    TEXT NOT NULL,
  gate        TEXT NOT NULL,
  fingerprint TEXT NOT NULL UNIQUE,
  status      TEXT NOT NULL,
  subject     TEXT
) STRICT;
CREATE INDEX verdicts_gate ON verdicts (pipeline, gate);

CREATE TABLE checks (
  verdict_id INTEGER NOT NULL,
  position   INTEGER NOT NULL,
  name       TEXT NOT NULL,
  definition TEXT NOT NULL,
  status     TEXT NOT NULL,
  value      REAL,
  limits     TEXT,
  message    TEXT NOT NULL,
  findings   TEXT,
  approval   INTEGER NOT NULL,
  attempt_id INTEGER,
  PRIMARY KEY (verdict_id, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX checks_failed ON checks (definition) WHERE status = 'fail';

CREATE TABLE cases (
  id        INTEGER PRIMARY KEY AUTOINCREMENT,
  pipeline  TEXT NOT NULL,
  identity  TEXT NOT NULL,
  variables TEXT NOT NULL,
  gate      TEXT NOT NULL,
  state     TEXT NOT NULL,
  reason    TEXT NOT NULL,
  seconds   REAL NOT NULL,
  counted   INTEGER NOT NULL,
  retried   INTEGER NOT NULL,
  barred    TEXT
) STRICT;
CREATE INDEX cases_identity ON cases (identity);
CREATE INDEX cases_live ON cases (pipeline, variables) WHERE state IN ('open', 'waiting');

CREATE TABLE holds (
  case_id    INTEGER NOT NULL,
  attempt_id INTEGER NOT NULL,
  PRIMARY KEY (case_id, attempt_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX holds_attempt ON holds (attempt_id);

CREATE TABLE rounds (
  id        INTEGER PRIMARY KEY AUTOINCREMENT,
  case_id   INTEGER NOT NULL,
  number    INTEGER NOT NULL,
  run_id    INTEGER NOT NULL,
  fix       TEXT NOT NULL,
  variant   TEXT NOT NULL,
  stage     TEXT NOT NULL,
  answers   TEXT,
  change    TEXT NOT NULL,
  from_key  TEXT NOT NULL,
  to_key    TEXT NOT NULL,
  feedback  TEXT,
  previous  TEXT,
  outcome   TEXT NOT NULL,
  reason    TEXT NOT NULL,
  seconds   REAL NOT NULL,
  dollars   REAL NOT NULL,
  before_id INTEGER NOT NULL,
  after_id  INTEGER,
  UNIQUE (case_id, number)
) STRICT;
CREATE INDEX rounds_run ON rounds (run_id);
CREATE INDEX rounds_before ON rounds (before_id);

CREATE TABLE trials (
  round_id   INTEGER NOT NULL,
  check_name TEXT NOT NULL,
  pipeline   TEXT NOT NULL,
  gate       TEXT NOT NULL,
  fix        TEXT NOT NULL,
  fix_digest TEXT NOT NULL,
  hit        INTEGER NOT NULL,
  seconds    REAL NOT NULL,
  dollars    REAL NOT NULL,
  at         TEXT NOT NULL,
  PRIMARY KEY (round_id, check_name)
) STRICT, WITHOUT ROWID;

CREATE TABLE hit_rates (
  pipeline     TEXT NOT NULL,
  gate         TEXT NOT NULL,
  check_name   TEXT NOT NULL,
  fix          TEXT NOT NULL,
  fix_digest   TEXT NOT NULL,
  tries        INTEGER NOT NULL,
  hits         INTEGER NOT NULL,
  recent_tries REAL NOT NULL,
  recent_hits  REAL NOT NULL,
  seconds      REAL NOT NULL,
  dollars      REAL NOT NULL,
  serial       INTEGER NOT NULL,
  PRIMARY KEY (pipeline, gate, check_name, fix, fix_digest)
) STRICT, WITHOUT ROWID;

CREATE TABLE questions (
  key         TEXT PRIMARY KEY,
  pipeline    TEXT NOT NULL,
  case_id     INTEGER NOT NULL,
  gate        TEXT NOT NULL,
  check_name  TEXT NOT NULL,
  definition  TEXT NOT NULL,
  text        TEXT NOT NULL,
  subject     TEXT,
  show        TEXT,
  asked_at    TEXT NOT NULL,
  answer      TEXT NOT NULL,
  note        TEXT NOT NULL,
  answered_at TEXT
) STRICT;
CREATE INDEX questions_case ON questions (case_id);

CREATE TABLE publications (
  id           INTEGER PRIMARY KEY AUTOINCREMENT,
  run_id       INTEGER NOT NULL,
  path         TEXT NOT NULL,
  digest       TEXT NOT NULL,
  stage        TEXT NOT NULL,
  output       TEXT NOT NULL,
  attempt_id   INTEGER NOT NULL,
  gates        TEXT,
  published_at TEXT NOT NULL
) STRICT;
CREATE INDEX publications_path ON publications (path, digest);
CREATE INDEX publications_run ON publications (run_id);

CREATE TABLE digests (
  path   TEXT PRIMARY KEY,
  size   INTEGER NOT NULL,
  mtime  INTEGER NOT NULL,
  ctime  INTEGER NOT NULL,
  inode  INTEGER NOT NULL,
  mode   INTEGER NOT NULL,
  digest BLOB NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE measurements (
  key   TEXT PRIMARY KEY,
  value TEXT NOT NULL
) STRICT;

CREATE TABLE loops (
  pipeline TEXT NOT NULL,
  identity TEXT NOT NULL,
  timing   TEXT NOT NULL,
  through  TEXT NOT NULL,
  waiting  TEXT,
  PRIMARY KEY (pipeline, identity)
) STRICT, WITHOUT ROWID;

CREATE TABLE announcements (
  notify   TEXT NOT NULL,
  question TEXT NOT NULL,
  PRIMARY KEY (notify, question)
) STRICT, WITHOUT ROWID;

CREATE TABLE users (
  name     TEXT PRIMARY KEY,
  pipeline TEXT NOT NULL,
  targeted INTEGER NOT NULL,
  keep     INTEGER NOT NULL,
  used     INTEGER NOT NULL,
  finished INTEGER NOT NULL,
  marks    BLOB NOT NULL
) STRICT;
