-- The one definition of a shaderstat database, format 1. Run it once, on an empty file, inside a
-- transaction. Every table of results is keyed by run first, so reading one run costs the same
-- however many are stored. Hashes are 64 bits, kept as SQLite's signed integers.
--
-- Later formats may add tables, columns and views. What is here keeps its name and meaning.

PRAGMA application_id = 1397248852; -- "SHST"
PRAGMA user_version = 1;

CREATE TABLE runs (
    id           INTEGER PRIMARY KEY AUTOINCREMENT, -- Rises with time and is never reused.
    name         TEXT NOT NULL UNIQUE,
    time         TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),
    compiler     TEXT NOT NULL DEFAULT '',
    git_commit   TEXT,
    dirty        INTEGER NOT NULL DEFAULT 0,
    options      TEXT NOT NULL DEFAULT '', -- Those that can change the code, one a line.
    env          TEXT NOT NULL DEFAULT '', -- NAME=VALUE, one a line: `--env`, and what was inherited.
    corpus       TEXT NOT NULL DEFAULT '', -- The absolute folder that programs.path starts from.
    prefix       TEXT NOT NULL DEFAULT '', -- That folder as typed: a log says prefix || path.
    cpu_seconds  REAL,
    wall_seconds REAL,
    finished     INTEGER NOT NULL DEFAULT 0,
    shard        INTEGER,                  -- K of `--shard K/N`; NULL for a whole run.
    shard_count  INTEGER
);

-- Whatever else is known of a run. Reports read `subject` (of the commit), `measures` (a JSON
-- list giving their order and spelling) and `unread` (a JSON list of lines that an import skipped).
-- `shaders`, `failed` and `wrong` are a finished run's counts, for `shaderstat list`.
-- `aside seconds` is the part of `cpu_seconds` that went on reading shaders and on `--check`.
-- `files` is how many it was to compile, and `skipped` its closing line on the other files.
-- `worker NAME` is what the compiler stated of a library, such as `worker glslang`.
-- `measure NAME` is what it stated of a measure: a JSON object of direction, unit and description.
-- `left out PATH` marks a file of the corpus that `--only-changed` passed over.
-- `timing before TOKEN` and `timing after TOKEN` pair two runs for `--time`; the second is JSON.
-- `settings NAME` is how a file or a permutation was read: a JSON object of `file` and `words`.
-- `project` is the project file's path. `partial project` is set if only a part of it was run.
-- `gpu` is set in the runs NAME@GPU that a list of GPUs made.
-- `done FIRST PATH`, in an unfinished run, is the end of a stored range of an archive's programs.
-- `snapshot N` names a snapshot of the run's files; a run merged from shards has several.
-- `shaders of` is the commit of the shaders, or `work tree`, in a run that compares their versions.
-- Its git_commit and `subject` are then the shaders' too, and `untracked PATH` marks a file that was
-- taken from the disk. `reused` counts the programs whose results came from runs of the same `build`.
-- `unclean exit` is set if a worker failed after its last program.
-- `shards` lists, as K/N, the shards of an import that is not a whole run.
CREATE TABLE run_properties (
    run   INTEGER NOT NULL REFERENCES runs,
    key   TEXT NOT NULL,
    value NOT NULL,
    PRIMARY KEY (run, key)
) WITHOUT ROWID;

-- Programs and shaders are names, shared by all runs.
CREATE TABLE programs (
    id          INTEGER PRIMARY KEY,
    path        TEXT NOT NULL UNIQUE, -- Within the corpus; `FILE:HASH` for one of a file's many.
    application TEXT GENERATED ALWAYS AS (substr(path, 1, max(instr(path, '/') - 1, 0))) VIRTUAL
);

CREATE TABLE shaders (
    id         INTEGER PRIMARY KEY,
    program    INTEGER NOT NULL REFERENCES programs,
    stage      TEXT NOT NULL,              -- FS
    variant    TEXT NOT NULL DEFAULT '',   -- SIMD16
    occurrence INTEGER NOT NULL DEFAULT 1, -- Counts a program's repeats of one stage and variant.
    UNIQUE (program, stage, variant, occurrence)
);

-- What became of each program that a run tried.
CREATE TABLE outcomes (
    run         INTEGER NOT NULL REFERENCES runs,
    program     INTEGER NOT NULL REFERENCES programs,
    status      TEXT NOT NULL CHECK (status = 'compiled' OR status = 'refused' OR
                                     status = 'crashed' OR status = 'timed out'),
    message     TEXT,
    source_hash INTEGER,
    PRIMARY KEY (run, program)
) WITHOUT ROWID;

-- One row for each shader that a run produced. A hash that is not known is NULL.
CREATE TABLE results (
    run         INTEGER NOT NULL REFERENCES runs,
    shader      INTEGER NOT NULL REFERENCES shaders,
    source_hash INTEGER,
    code_hash   INTEGER, -- Names a listing of kind 'gen9' or 'assembly', if one was kept.
    ir_hash     INTEGER, -- Names a listing of kind 'ir'.
    PRIMARY KEY (run, shader)
) WITHOUT ROWID;

-- A new measure needs only its name. The rows below are the one list of directions and units:
-- reports on logs read it too.
CREATE TABLE measures (
    id        INTEGER PRIMARY KEY,
    name      TEXT NOT NULL UNIQUE COLLATE NOCASE,
    direction TEXT NOT NULL DEFAULT 'lower' CHECK (direction IN ('lower', 'higher', 'none')),
    unit      TEXT NOT NULL DEFAULT ''
);

INSERT INTO measures (name) VALUES
    ('instructions'), ('loops'), ('cycles'), ('spills'), ('fills'), ('sends'), ('registers'),
    ('ir'), ('peak registers'), ('weighted cycles'), ('bytes');
INSERT INTO measures (name, unit) VALUES
    ('code size', 'bytes'), ('constant data size', 'bytes'), ('LDS', 'bytes'),
    ('LDS size', 'bytes'), ('scratch size', 'bytes'), ('scratch memory size', 'bytes'),
    ('workgroup memory size', 'bytes'), ('halfregs', '16-bit registers');
INSERT INTO measures (name, direction) VALUES
    ('threads', 'higher'), ('waves', 'higher'), ('maxwaves', 'higher'), ('max waves', 'higher'),
    ('subgroups per SIMD', 'higher'), ('max waves per core', 'higher'), ('thread count', 'higher'),
    ('VOPD', 'higher'), ('max dispatch width', 'higher'), ('VRT threads', 'higher'),
    ('VMEM score', 'higher'), ('SMEM score', 'higher'), ('max warps/SM', 'higher'),
    ('max warps', 'higher'), ('occupancy', 'higher'), ('ALU fiber occupancy percentage', 'higher'),
    ('shader processor utilization percentage', 'higher'),
    ('numAvailableVgprs', 'none'), ('numAvailableSgprs', 'none'), ('numPhysicalVgprs', 'none'),
    ('numPhysicalSgprs', 'none'),
    ('subgroup size', 'none'), ('wave size', 'none'), ('type', 'none'), ('cached', 'none'),
    ('promoted constants', 'none');
INSERT INTO measures (name, direction, unit) VALUES
    ('uncompacted bytes', 'none', ''), ('PSO wall duration (ns)', 'none', 'ns'),
    ('PSO duration (ns)', 'none', 'ns'), ('stage duration (ns)', 'none', 'ns');

-- The columns of AMD's Radeon GPU Analyzer.
INSERT INTO measures (name) VALUES
    ('USED_SGPRs'), ('USED_VGPRs'), ('SGPR_SPILLS'), ('VGPR_SPILLS'), ('SCRATCH_MEM'),
    ('USED_LDS_BYTES'), ('ISA_SIZE');
INSERT INTO measures (name, direction) VALUES
    ('AVAILABLE_LDS_BYTES', 'none'), ('AVAILABLE_SGPRs', 'none'), ('AVAILABLE_VGPRs', 'none'),
    ('THREADS_PER_WORKGROUP', 'none'), ('WAVEFRONT_SIZE', 'none'),
    ('CL_WORKGROUP_X_DIMENSION', 'none'), ('CL_WORKGROUP_Y_DIMENSION', 'none'),
    ('CL_WORKGROUP_Z_DIMENSION', 'none');

-- A measure that a shader lacks has no row: it is absent, not 0.
CREATE TABLE measurements (
    run     INTEGER NOT NULL REFERENCES runs,
    measure INTEGER NOT NULL REFERENCES measures,
    shader  INTEGER NOT NULL REFERENCES shaders,
    value   NUMERIC NOT NULL,
    PRIMARY KEY (run, measure, shader)
) WITHOUT ROWID;

-- Items of a log that are not quantities, such as a scheduler mode or a driver's hash.
CREATE TABLE labels (
    run    INTEGER NOT NULL REFERENCES runs,
    name   TEXT NOT NULL,
    shader INTEGER NOT NULL REFERENCES shaders,
    text   TEXT NOT NULL,
    PRIMARY KEY (run, name, shader)
) WITHOUT ROWID;

-- What `run --check` found.
CREATE TABLE verdicts (
    run     INTEGER NOT NULL REFERENCES runs,
    shader  INTEGER NOT NULL REFERENCES shaders,
    verdict TEXT NOT NULL CHECK (verdict = 'right' OR verdict = 'wrong' OR verdict = 'unchecked'),
    detail  TEXT,
    reached INTEGER, -- Instructions that some input executed,
    total   INTEGER, -- and all of them.
    PRIMARY KEY (run, shader)
) WITHOUT ROWID;

-- Every rule that the compiler has gets a row, so an idle one has a count of 0.
CREATE TABLE rule_firings (
    run   INTEGER NOT NULL REFERENCES runs,
    rule  TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (run, rule)
) WITHOUT ROWID;

-- Stored once, however many shaders and runs share it. 'gen9' is machine code, the others text.
CREATE TABLE listings (
    hash INTEGER NOT NULL UNIQUE, -- As the row's key, it would scatter each write over the table.
    kind TEXT NOT NULL,           -- 'gen9', 'assembly' or 'ir'
    data BLOB NOT NULL            -- One zlib stream.
);

-- A database gains the next three tables when it first needs them. A shaderstat that does not know
-- them can still use the file, so the format is the same.

-- The files that a run read, as they were then. Runs of the same files share a snapshot.
CREATE TABLE IF NOT EXISTS snapshots (
    snapshot INTEGER NOT NULL, -- A hash of its rows.
    path     TEXT NOT NULL,    -- From runs.corpus; it may begin with `../`.
    hash     INTEGER NOT NULL, -- Names a row of `contents`.
    included INTEGER NOT NULL, -- Whether some shader includes it or links with it.
    PRIMARY KEY (snapshot, path)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS contents (
    hash INTEGER NOT NULL UNIQUE,
    data BLOB NOT NULL -- The file's bytes, not compressed.
);

-- What a run with the property `build` keeps so that a later one can take its results over.
CREATE TABLE IF NOT EXISTS reusable (
    run        INTEGER NOT NULL REFERENCES runs,
    program    INTEGER NOT NULL REFERENCES programs,
    entry_hash INTEGER, -- Of its name and all that it was compiled from; NULL if it is not offered.
    firings    BLOB,    -- Its share of rule_firings, as the worker sent it.
    PRIMARY KEY (run, program)
) WITHOUT ROWID;

CREATE TRIGGER IF NOT EXISTS remove_reusable AFTER DELETE ON runs BEGIN
    DELETE FROM reusable WHERE run = old.id;
END;

-- A trigger, since cascades depend on a setting of the connection and slow down every insert.
CREATE TRIGGER remove_run AFTER DELETE ON runs BEGIN
    DELETE FROM run_properties WHERE run = old.id;
    DELETE FROM outcomes WHERE run = old.id;
    DELETE FROM results WHERE run = old.id;
    DELETE FROM measurements WHERE run = old.id;
    DELETE FROM labels WHERE run = old.id;
    DELETE FROM verdicts WHERE run = old.id;
    DELETE FROM rule_firings WHERE run = old.id;
END;

-- Views, for people who write SQL. docs/user/database.md has an example of each.

CREATE VIEW shader_names AS
SELECT shaders.id, application, path, stage, variant, occurrence,
       path || rtrim(' ' || stage) || rtrim(' ' || variant) ||
           iif(occurrence > 1, ' #' || occurrence, '') AS shader
FROM shaders JOIN programs ON programs.id = shaders.program;

CREATE VIEW shader_values AS
SELECT runs.name AS run, application, path, stage, variant, shader_names.shader,
       measures.name AS measure, value
FROM runs
JOIN measurements ON measurements.run = runs.id
JOIN measures ON measures.id = measurements.measure
JOIN shader_names ON shader_names.id = measurements.shader;

CREATE VIEW largest_shaders AS
SELECT run, measure, application, shader, value FROM shader_values ORDER BY value DESC, shader;

CREATE VIEW shader_history AS
SELECT shader_names.shader, measures.name AS measure, runs.name AS run, time, git_commit, value
FROM shader_names -- CROSS JOIN keeps this order, so the shader is looked for only once.
CROSS JOIN measures
CROSS JOIN runs
CROSS JOIN measurements ON measurements.run = runs.id
    AND measurements.measure = measures.id AND measurements.shader = shader_names.id
ORDER BY runs.id;

CREATE VIEW run_totals AS
SELECT runs.name AS run, measures.name AS measure, count(*) AS shaders, sum(value) AS total
FROM runs
JOIN measurements ON measurements.run = runs.id
JOIN measures ON measures.id = measurements.measure
GROUP BY runs.name, measures.name;

CREATE VIEW changes AS
SELECT earlier.name AS before_run, later.name AS after_run, application, shader_names.shader,
       measures.name AS measure, was.value AS before_value, now.value AS after_value,
       now.value - was.value AS change,
       100.0 * (now.value - was.value) / was.value AS percent, -- NULL for a rise from zero.
       CASE WHEN verdict = 'wrong' THEN 'WRONG'
            WHEN direction = 'none' THEN 'changed'
            WHEN (now.value < was.value) = (direction = 'lower') THEN 'helped'
            ELSE 'HURT' END AS effect
FROM runs AS earlier
CROSS JOIN runs AS later
CROSS JOIN measurements AS was ON was.run = earlier.id
CROSS JOIN measurements AS now
    ON now.run = later.id AND now.measure = was.measure AND now.shader = was.shader
JOIN measures ON measures.id = was.measure
JOIN shader_names ON shader_names.id = was.shader
LEFT JOIN verdicts ON verdicts.run = later.id AND verdicts.shader = was.shader
WHERE now.value <> was.value;

CREATE VIEW failures AS
SELECT runs.name AS run, application, path, status, message
FROM runs
JOIN outcomes ON outcomes.run = runs.id
JOIN programs ON programs.id = outcomes.program
WHERE status <> 'compiled';

CREATE VIEW wrong_shaders AS
SELECT runs.name AS run, application, shader_names.shader, detail
FROM runs
JOIN verdicts ON verdicts.run = runs.id
JOIN shader_names ON shader_names.id = verdicts.shader
WHERE verdict = 'wrong';

CREATE VIEW idle_rules AS
SELECT runs.name AS run, rule
FROM runs JOIN rule_firings ON rule_firings.run = runs.id
WHERE count = 0;
