CREATE TABLE "uncounted_models" (
	"model" text PRIMARY KEY NOT NULL
);
--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "has_read_outside" boolean DEFAULT false NOT NULL;