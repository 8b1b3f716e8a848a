CREATE TABLE documents (
    kind TEXT NOT NULL,
    election BLOB NOT NULL,
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (kind, election, name)
) STRICT;

CREATE TABLE rolls (
    roll INTEGER PRIMARY KEY AUTOINCREMENT,
    election BLOB NOT NULL UNIQUE
) STRICT;

-- Voters and ballots are only appended, because scattered page writes are what makes a commit slow.
-- An id is (roll << 32) + a serial number from 1.
CREATE TABLE voters (
    id INTEGER PRIMARY KEY,
    voter INTEGER NOT NULL,
    district INTEGER NOT NULL,
    shard INTEGER NOT NULL
) STRICT;

CREATE TABLE ballots (
    id INTEGER PRIMARY KEY,
    voter INTEGER NOT NULL,
    district INTEGER NOT NULL,
    shard INTEGER NOT NULL,
    receipt BLOB NOT NULL,
    sealed BLOB NOT NULL
) STRICT;

-- Who has voted: the voters of one commit's ballots, 8 bytes each, under the id of its first ballot.
-- A restart reads these and not the ballots, and the count checks the two against each other.
CREATE TABLE marks (
    id INTEGER PRIMARY KEY,
    voters BLOB NOT NULL
) STRICT;

-- Only voters who were revoked or given a new code.
CREATE TABLE standings (
    roll INTEGER NOT NULL,
    voter INTEGER NOT NULL,
    generation INTEGER NOT NULL,
    revoked INTEGER NOT NULL,
    PRIMARY KEY (roll, voter)
) STRICT, WITHOUT ROWID;

CREATE TABLE assignments (
    member BLOB NOT NULL,
    election BLOB NOT NULL,
    completed_at INTEGER,
    PRIMARY KEY (member, election)
) STRICT, WITHOUT ROWID;
