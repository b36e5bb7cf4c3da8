-- Package click defines what the data columns hold. Minutes count from the
-- Unix epoch. A subject is what clicks are counted for; if it is a link, its
-- name is the link's folded name, so that both can be kept on one shard.
-- Each region writes only its own rows.

-- Every batch of a spool below its floor has been applied.
CREATE TABLE click_spools (
    spool BIGINT PRIMARY KEY,
    floor BIGINT NOT NULL
);

-- The batches at or above their spool's floor that have been applied.
CREATE TABLE click_batches (
    spool    BIGINT NOT NULL,
    sequence BIGINT NOT NULL,
    PRIMARY KEY (spool, sequence)
) {{.Clustered}};

-- Clicks that are not yet in their links' rows. Each link belongs to one part.
CREATE TABLE click_journal (
    id       {{.Serial}},
    part     BIGINT NOT NULL,
    region   BIGINT NOT NULL,
    clicks   BIGINT NOT NULL,
    added_at BIGINT NOT NULL,
    data     {{.Bytes}} NOT NULL
);

CREATE INDEX click_journal_by_part ON click_journal (part, region, added_at, clicks);

CREATE TABLE click_totals (
    subject BIGINT NOT NULL,
    name    {{.Name}} NOT NULL,
    region  BIGINT NOT NULL,
    clicks  BIGINT NOT NULL,
    workspace_id BIGINT NOT NULL,
    -- Whether clicks includes those that the link was imported with.
    carried BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (subject, name, region)
) {{.Clustered}};

CREATE INDEX click_totals_by_rank ON click_totals (workspace_id, clicks, subject);

-- Roll-ups of UTC days, in an order that makes a subject's history one range.
CREATE TABLE click_days (
    subject BIGINT NOT NULL,
    name    {{.Name}} NOT NULL,
    span    BIGINT NOT NULL,
    start   BIGINT NOT NULL,
    region  BIGINT NOT NULL,
    data    {{.Bytes}} NOT NULL,
    PRIMARY KEY (subject, name, span, start, region)
);

-- Roll-ups of quarter hours and minutes, in an order that keeps those that are
-- being written, and those that are due to be swept, together.
CREATE TABLE click_slices (
    subject BIGINT NOT NULL,
    name    {{.Name}} NOT NULL,
    span    BIGINT NOT NULL,
    start   BIGINT NOT NULL,
    region  BIGINT NOT NULL,
    data    {{.Bytes}} NOT NULL,
    PRIMARY KEY (span, start, subject, name, region)
);

-- Single clicks. A row holds clicks on one link within one quarter hour.
CREATE TABLE click_log (
    id      {{.Serial}},
    day     BIGINT NOT NULL,
    subject BIGINT NOT NULL,
    name    {{.Name}} NOT NULL,
    region  BIGINT NOT NULL,
    first_at BIGINT NOT NULL,
    last_at BIGINT NOT NULL,
    data    {{.Bytes}} NOT NULL
);

CREATE INDEX click_log_by_link ON click_log (day, subject, last_at, first_at);

-- The space that click_log takes.
CREATE TABLE click_log_size (
    region BIGINT PRIMARY KEY,
    bytes  BIGINT NOT NULL
);
{{if .Postgres}}
-- Compressing these would cost more than all the other work on a click.
ALTER TABLE click_journal ALTER data SET STORAGE EXTERNAL;
ALTER TABLE click_days ALTER data SET STORAGE EXTERNAL;
ALTER TABLE click_slices ALTER data SET STORAGE EXTERNAL;
ALTER TABLE click_log ALTER data SET STORAGE EXTERNAL;

-- Each region counts its own ids up.
ALTER TABLE click_journal ADD PRIMARY KEY (id, region);
ALTER TABLE click_log ADD PRIMARY KEY (region, id, name);

-- Each link's total over all regions, for the ranking. A trigger fills it once there are several.
CREATE TABLE click_sums (
    subject BIGINT NOT NULL,
    name    {{.Name}} NOT NULL,
    workspace_id BIGINT NOT NULL,
    clicks  BIGINT NOT NULL,
    PRIMARY KEY (subject, name)
);

CREATE INDEX click_sums_by_rank ON click_sums (workspace_id, clicks, subject);

CREATE FUNCTION sum_clicks() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    total click_totals := coalesce(NEW, OLD);
BEGIN
    INSERT INTO click_sums VALUES (total.subject, total.name, total.workspace_id, coalesce(NEW.clicks, 0) - coalesce(OLD.clicks, 0))
    ON CONFLICT (subject, name) DO UPDATE SET clicks = click_sums.clicks + excluded.clicks;
    IF TG_OP = 'DELETE' THEN
        DELETE FROM click_sums WHERE subject = total.subject AND name = total.name AND clicks = 0;
    END IF;
    RETURN NULL;
END $$;
{{end}}
