CREATE TABLE "spender_counts" (
	"project_id" text PRIMARY KEY NOT NULL,
	"count" integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX "dearest_jobs" ON "job_totals" USING btree ((("spend" ->> 'usd')::numeric) desc nulls last,"job_id");--> statement-breakpoint
CREATE FUNCTION count_spenders() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	INSERT INTO spender_counts SELECT project_id, count(*) FROM added JOIN jobs ON id = job_id WHERE kind <> 'member' GROUP BY 1
	ON CONFLICT (project_id) DO UPDATE SET count = spender_counts.count + excluded.count;
	RETURN NULL;
END $$;
--> statement-breakpoint
CREATE TRIGGER count_spenders AFTER INSERT ON job_totals REFERENCING NEW TABLE AS added EXECUTE FUNCTION count_spenders();
--> statement-breakpoint
INSERT INTO spender_counts
SELECT project_id, count(*) FROM job_totals JOIN jobs ON id = job_id WHERE kind <> 'member' GROUP BY 1;
