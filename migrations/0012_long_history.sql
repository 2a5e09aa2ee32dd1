CREATE TABLE "card_counts" (
	"project_id" text PRIMARY KEY NOT NULL,
	"count" integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE "ledger_sums" (
	"digest" text PRIMARY KEY NOT NULL,
	"project_id" text,
	"engine" text,
	"feature" text,
	"tier" text,
	"agent" text,
	"model" text,
	"is_estimate" boolean NOT NULL,
	"usd" numeric,
	"unknown_count" integer NOT NULL,
	"misses_tokens" boolean NOT NULL,
	"input_tokens" numeric NOT NULL,
	"output_tokens" numeric NOT NULL,
	"cache_read_tokens" numeric NOT NULL,
	"cache_write_tokens" numeric NOT NULL
);
--> statement-breakpoint
CREATE INDEX "jobs_by_move" ON "jobs" USING btree ("kind","moved_at");--> statement-breakpoint
CREATE INDEX "jobs_by_project_and_move" ON "jobs" USING btree ("project_id","kind","moved_at");--> statement-breakpoint
CREATE INDEX "jobs_with_ports" ON "jobs" USING btree ("port") WHERE "jobs"."port" is not null and "jobs"."state" <> 'done';--> statement-breakpoint
CREATE INDEX "jobs_with_conflicts" ON "jobs" USING btree ("id") WHERE "jobs"."conflicts" <> '[]';--> statement-breakpoint
CREATE INDEX "jobs_with_live_pulls" ON "jobs" USING btree ("id") WHERE "jobs"."pull" ~ '"is(Open|Awaited)":true';--> statement-breakpoint
CREATE INDEX "runs_by_owner" ON "runs" USING btree ("owner_id") WHERE "runs"."owner_id" is not null;--> statement-breakpoint
CREATE INDEX "provisional_ledger" ON "ledger" USING btree ("project_id") WHERE not "ledger"."is_final";--> statement-breakpoint
CREATE FUNCTION count_cards() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	INSERT INTO card_counts SELECT project_id, count(*) FROM added WHERE kind = 'job' GROUP BY 1
	ON CONFLICT (project_id) DO UPDATE SET count = card_counts.count + excluded.count;
	RETURN NULL;
END $$;
--> statement-breakpoint
CREATE TRIGGER count_cards AFTER INSERT ON jobs REFERENCING NEW TABLE AS added EXECUTE FUNCTION count_cards();
--> statement-breakpoint
INSERT INTO card_counts SELECT project_id, count(*) FROM jobs WHERE kind = 'job' GROUP BY 1;
--> statement-breakpoint
CREATE FUNCTION sum_ledger() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	INSERT INTO ledger_sums AS sums
	SELECT encode(sha256(textsend(row(project_id, engine, feature, tier, agent, model, is_estimate)::text)), 'hex'),
		project_id, engine, feature, tier, agent, model, is_estimate,
		sum(usd), count(*) - count(usd), bool_or(misses_tokens),
		sum(input_tokens), sum(output_tokens), sum(cache_read_tokens), sum(cache_write_tokens)
	FROM added WHERE is_final GROUP BY 2, 3, 4, 5, 6, 7, 8
	ON CONFLICT (digest) DO UPDATE SET
		usd = coalesce(sums.usd + excluded.usd, sums.usd, excluded.usd),
		unknown_count = sums.unknown_count + excluded.unknown_count,
		misses_tokens = sums.misses_tokens OR excluded.misses_tokens,
		input_tokens = sums.input_tokens + excluded.input_tokens,
		output_tokens = sums.output_tokens + excluded.output_tokens,
		cache_read_tokens = sums.cache_read_tokens + excluded.cache_read_tokens,
		cache_write_tokens = sums.cache_write_tokens + excluded.cache_write_tokens;
	RETURN NULL;
END $$;
--> statement-breakpoint
CREATE TRIGGER sum_ledger AFTER INSERT ON ledger REFERENCING NEW TABLE AS added EXECUTE FUNCTION sum_ledger();
--> statement-breakpoint
-- What was spent so far goes through the same trigger, by way of a copy.
CREATE TABLE past_ledger (LIKE ledger);
--> statement-breakpoint
CREATE TRIGGER sum_ledger AFTER INSERT ON past_ledger REFERENCING NEW TABLE AS added EXECUTE FUNCTION sum_ledger();
--> statement-breakpoint
INSERT INTO past_ledger SELECT * FROM ledger;
--> statement-breakpoint
DROP TABLE past_ledger;
