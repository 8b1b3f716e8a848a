-- An embedded store in format 1, with an open election. From its release on, never edit it: later formats migrate from it.
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE documents (
    kind TEXT NOT NULL,
    election BLOB NOT NULL,
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (kind, election, name)
) STRICT;
INSERT INTO documents VALUES('Store',X'00000000000000000000000000000000','votum',-3559561440747567459,'{"format":1,"secretFingerprint":"0766358000c85557ea71559c3ba4f65130985c453f033e5daeccf7947ecb2ae6"}');
INSERT INTO documents VALUES('Party',X'f573b8764f6d47b0af05a3c2c2ed9ca8','45e21e3c-f396-5427-b7b6-2a4723988d2b',-1808659890655700756,'{"candidates":[{"candidateId":"c75dcbf2-8a24-57f3-93b7-fde97d5f58c5","name":"Ada Example"},{"candidateId":"61eb039b-1f45-57bd-bccc-0919e161f94d","name":"Bo Sample"}],"name":"Team Tabs","partyId":"45e21e3c-f396-5427-b7b6-2a4723988d2b"}');
INSERT INTO documents VALUES('Party',X'f573b8764f6d47b0af05a3c2c2ed9ca8','84a121a1-aa98-5cd1-ac6f-436059dfb755',8255932671274835212,'{"candidates":[{"candidateId":"bc04e8ab-b23e-5a3f-a2d3-bebfe198307d","name":"Cy Placeholder"},{"candidateId":"0202378d-dc43-5b2c-bd73-9bbd59d23381","name":"Di Specimen"}],"name":"Team Spaces","partyId":"84a121a1-aa98-5cd1-ac6f-436059dfb755"}');
INSERT INTO documents VALUES('Audit',X'f573b8764f6d47b0af05a3c2c2ed9ca8','000000001',-3390231139212604647,'{"action":"create","at":"2027-01-02T09:44:12.125446022Z","detail":"\"Works council\" with 2 parties; SHA-256 of terms and ballot 2d72f7921db8cd91a45487d3e2ba451fff133109d60eca972f5386d961e41a3b","hash":"df188262b9b774a861d1bb48810f2c7f0ad6ce18c5ebbf10a88719bf394b0f09","number":1}');
INSERT INTO documents VALUES('Part',X'f573b8764f6d47b0af05a3c2c2ed9ca8','8e77aa8b-f26e-470f-9070-213342566ee9-0',-3489272150191814642,'{"data":"eyIxIjp7Im5hbWUiOm51bGwsInNoYXJkcyI6MX0sIjIiOnsibmFtZSI6bnVsbCwic2hhcmRzIjoxfX0="}');
INSERT INTO documents VALUES('Audit',X'f573b8764f6d47b0af05a3c2c2ed9ca8','000000002',-7791891852192303816,'{"action":"districts","at":"2027-01-02T09:44:12.13598535Z","detail":"the roll has 2 districts","hash":"671605bdf1409eab4156b24401fcbb54a5c82fa4e27fccca4b59b64c2d4c0565","number":2}');
INSERT INTO documents VALUES('Audit',X'f573b8764f6d47b0af05a3c2c2ed9ca8','000000003',-427255028571813934,'{"action":"add voters","at":"2027-01-02T09:44:12.137535823Z","detail":"3 sent, 3 new","hash":"c88608da9c58d500af03fb41611538c1d0dbe257e7ab3e6cda82dbdeb8ee8e92","number":3}');
INSERT INTO documents VALUES('Audit',X'f573b8764f6d47b0af05a3c2c2ed9ca8','000000004',7272262014995930193,'{"action":"open","at":"2027-01-02T09:44:12.142380503Z","detail":"ballot frozen; ballots are sealed to the key d7b4f3c399f816fc6fe029055b83d7fb7f4b425830b3b5e5f1d89fcb09c74609","hash":"76489e787e00d4bf5269341f63936b5173a0a0aa8723f200002f87242a7478ab","number":4}');
INSERT INTO documents VALUES('Election',X'f573b8764f6d47b0af05a3c2c2ed9ca8','f573b876-4f6d-47b0-af05-a3c2c2ed9ca8',-7493007970091363968,'{"audit":{"entries":5,"hash":"264e8cb6f2fce6b395501f3f9975c5626e1440b8848473f06f8e063c95332254"},"closes":null,"counted":null,"custody":{"server":{"publicKey":"d7b4f3c399f816fc6fe029055b83d7fb7f4b425830b3b5e5f1d89fcb09c74609","wrappedKey":"QNUjivTeHfLZCJXSKye/kSE/efXIOB9E06HF77iEVuqTfdrZxT81cQ=="}},"districts":{"id":"8e77aa8b-f26e-470f-9070-213342566ee9","parts":1,"sha256":"f4625fc16c6f0e320cbb59617656595cb57e3aae6f7617bb7210e48867c8bcbd"},"electionId":"f573b876-4f6d-47b0-af05-a3c2c2ed9ca8","endedAt":null,"lot":null,"minDistrictBallots":30,"name":"Works council","openedAt":"2027-01-02T09:44:12.14237845Z","opens":null,"organiser":"default","partyIds":["45e21e3c-f396-5427-b7b6-2a4723988d2b","84a121a1-aa98-5cd1-ac6f-436059dfb755"],"published":false,"seats":{"count":9,"method":"dhondt","thresholdPercent":0.0},"signIn":false,"state":"open","timezone":null}');
INSERT INTO documents VALUES('Audit',X'f573b8764f6d47b0af05a3c2c2ed9ca8','000000005',6659445631467446342,'{"action":"reissue","at":"2027-01-02T09:44:12.148529929Z","detail":"voter 295c2e78fb00","hash":"264e8cb6f2fce6b395501f3f9975c5626e1440b8848473f06f8e063c95332254","number":5}');
CREATE TABLE rolls (
    roll INTEGER PRIMARY KEY AUTOINCREMENT,
    election BLOB NOT NULL UNIQUE
) STRICT;
INSERT INTO rolls VALUES(1,X'f573b8764f6d47b0af05a3c2c2ed9ca8');
CREATE TABLE voters (
    id INTEGER PRIMARY KEY,
    records BLOB NOT NULL
) STRICT;
INSERT INTO voters VALUES(4294967297,X'0100000000000000000100000000000000020000000000000000f12dd68bccf413d50200000000000000006fd94d75c46679c6');
CREATE TABLE ballots (
    id INTEGER PRIMARY KEY,
    records BLOB NOT NULL
) STRICT;
INSERT INTO ballots VALUES(4294967297,X'0200000000000000004a847ec69668a538546b1aad10faec8393765a33ea7257094b501d1c1de987f3c9e468940ef2e652a49a992549be7921477a858b17ae66914661ef2afd33ae037f4af4522fed7dec84ce5d968ebb7895');
CREATE TABLE marks (
    id INTEGER PRIMARY KEY,
    records BLOB NOT NULL
) STRICT;
INSERT INTO marks VALUES(4294967297,X'f12dd68bccf413d5');
CREATE TABLE standings (
    roll INTEGER NOT NULL,
    voter INTEGER NOT NULL,
    generation INTEGER NOT NULL,
    revoked INTEGER NOT NULL,
    PRIMARY KEY (roll, voter)
) STRICT, WITHOUT ROWID;
INSERT INTO standings VALUES(1,-4145168988050171537,1,0);
CREATE TABLE assignments (
    member BLOB NOT NULL,
    election BLOB NOT NULL,
    completed_at INTEGER,
    PRIMARY KEY (member, election)
) STRICT, WITHOUT ROWID;
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('rolls',1);
COMMIT;
PRAGMA application_id = 1450144877;
PRAGMA user_version = 1;
