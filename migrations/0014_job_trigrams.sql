CREATE TABLE "job_trigrams" (
	"job_id" text PRIMARY KEY NOT NULL,
	"trigrams" integer[] NOT NULL
);
--> statement-breakpoint
CREATE INDEX "jobs_by_trigram" ON "job_trigrams" USING gin ("trigrams") WITH (fastupdate=false);--> statement-breakpoint
-- Each three ASCII letters or digits in a row, in lower case, as one number.
CREATE FUNCTION trigrams_of(words text) RETURNS integer[] LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
	letters bytea;
BEGIN
	IF octet_length(words) > 50000 THEN RETURN '{0}'; END IF;
	letters := convert_to(regexp_replace(lower(words COLLATE "C"), '[^a-z0-9]+', ' ', 'g'), 'UTF8');
	RETURN ARRAY(
		SELECT DISTINCT get_byte(letters, at) * 65536 + get_byte(letters, at + 1) * 256 + get_byte(letters, at + 2)
		FROM generate_series(0, length(letters) - 3) AS at WHERE position(' ' IN substr(letters, at + 1, 3)) = 0);
END $$;
--> statement-breakpoint
CREATE FUNCTION keep_trigrams() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	INSERT INTO job_trigrams VALUES (NEW.id, trigrams_of(concat_ws(' ', NEW.id, NEW.title, NEW.reason, NEW.engine, NEW.model, NEW.brief)))
	ON CONFLICT (job_id) DO UPDATE SET trigrams = excluded.trigrams;
	RETURN NULL;
END $$;
--> statement-breakpoint
CREATE TRIGGER keep_trigrams AFTER INSERT OR UPDATE OF state, title, reason, engine, model, brief ON jobs
FOR EACH ROW WHEN (NEW.state IN ('done', 'failed', 'cancelled')) EXECUTE FUNCTION keep_trigrams();
--> statement-breakpoint
INSERT INTO job_trigrams
SELECT id, trigrams_of(concat_ws(' ', id, title, reason, engine, model, brief)) FROM jobs WHERE state IN ('done', 'failed', 'cancelled');
