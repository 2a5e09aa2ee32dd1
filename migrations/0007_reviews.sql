CREATE TABLE "line_comments" (
	"id" text PRIMARY KEY NOT NULL,
	"job_id" text NOT NULL,
	"path" text NOT NULL,
	"line" integer NOT NULL,
	"is_old" boolean NOT NULL,
	"code" text NOT NULL,
	"text" text NOT NULL,
	"created_at" timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);
--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "source" text;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "after" text[] DEFAULT '{}' NOT NULL;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "bakeoff" text;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "conflicts" text DEFAULT '[]' NOT NULL;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "lands_by" text DEFAULT 'merge' NOT NULL;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "pull" text;--> statement-breakpoint
CREATE INDEX "line_comments_by_job" ON "line_comments" USING btree ("job_id");--> statement-breakpoint
CREATE INDEX "jobs_by_bakeoff" ON "jobs" USING btree ("bakeoff");