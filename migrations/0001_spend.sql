CREATE TABLE "pauses" (
	"engine" text PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE TABLE "cap_raises" (
	"cap" text PRIMARY KEY NOT NULL,
	"usd" numeric(20, 10) NOT NULL
);
--> statement-breakpoint
CREATE TABLE "cap_warnings" (
	"cap" text PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE TABLE "engine_states" (
	"engine" text PRIMARY KEY NOT NULL,
	"default_model" text,
	"allowance" text,
	"limited_until" timestamp with time zone,
	"strikes" integer DEFAULT 0 NOT NULL
);
--> statement-breakpoint
ALTER TABLE "runs" ALTER COLUMN "position" SET DATA TYPE numeric;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "position" numeric;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "priority" text DEFAULT 'normal' NOT NULL;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "tier" text;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "budget_usd" numeric(20, 10);--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "priority" smallint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "project_id" text;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "feature" text;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "agent" text;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "model" text;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "tier" text;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "tier_rule" text;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "budget_usd" numeric(20, 10);--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "hold" text;--> statement-breakpoint
ALTER TABLE "ledger" ADD COLUMN "is_estimate" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "ledger" ADD COLUMN "project_id" text;--> statement-breakpoint
ALTER TABLE "ledger" ADD COLUMN "engine" text;--> statement-breakpoint
ALTER TABLE "ledger" ADD COLUMN "feature" text;--> statement-breakpoint
ALTER TABLE "ledger" ADD COLUMN "tier" text;--> statement-breakpoint
ALTER TABLE "ledger" ADD COLUMN "agent" text;--> statement-breakpoint
CREATE INDEX "ledger_by_time" ON "ledger" USING btree ("at");--> statement-breakpoint
UPDATE "runs" SET "project_id" = "jobs"."project_id", "feature" = CASE WHEN "purpose" IN ('plan', 'work', 'takeover') THEN "purpose" END
FROM "jobs" WHERE "jobs"."id" = "runs"."job_id";--> statement-breakpoint
UPDATE "ledger" SET "project_id" = "runs"."project_id", "engine" = "runs"."engine", "feature" = "runs"."feature", "is_estimate" = NOT "is_final"
FROM "runs" WHERE "runs"."id" = "ledger"."run_id";--> statement-breakpoint
UPDATE "job_totals" SET "spend" = ("spend"::jsonb || (
	SELECT jsonb_build_object(
		'reportedUsd', coalesce(sum("usd") FILTER (WHERE NOT "is_estimate"), 0),
		'estimatedUsd', coalesce(sum("usd") FILTER (WHERE "is_estimate"), 0),
		'unknownCount', count(*) - count("usd"))
	FROM "ledger" WHERE "ledger"."job_id" = "job_totals"."job_id"))::json;
