CREATE TABLE "memories" (
	"id" text PRIMARY KEY NOT NULL,
	"project_id" text NOT NULL,
	"agent" text NOT NULL,
	"text" text NOT NULL,
	"created_at" timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "notes" (
	"id" text PRIMARY KEY NOT NULL,
	"project_id" text NOT NULL,
	"text" text NOT NULL,
	"created_at" timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "comments" (
	"id" text PRIMARY KEY NOT NULL,
	"job_id" text NOT NULL,
	"author" text NOT NULL,
	"by" text NOT NULL,
	"text" text NOT NULL,
	"is_due" boolean DEFAULT false NOT NULL,
	"created_at" timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "firings" (
	"id" text PRIMARY KEY NOT NULL,
	"routine_id" text NOT NULL,
	"cause" text NOT NULL,
	"state" text NOT NULL,
	"reason" text,
	"job_id" text,
	"report" text,
	"seq" bigint NOT NULL,
	"due_at" timestamp with time zone NOT NULL,
	"created_at" timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "routines" (
	"id" text PRIMARY KEY NOT NULL,
	"project_id" text NOT NULL,
	"name" text NOT NULL,
	"kind" text NOT NULL,
	"cron" text NOT NULL,
	"zone" text NOT NULL,
	"prompt" text NOT NULL,
	"wishes" text NOT NULL,
	"catch_up" boolean NOT NULL,
	"ask_seconds" integer,
	"max_starts" integer NOT NULL,
	"url" text,
	"page" text,
	"thread_id" text NOT NULL,
	"next_at" timestamp with time zone,
	CONSTRAINT "routine_names" UNIQUE("project_id","name")
);
--> statement-breakpoint
CREATE TABLE "actions" (
	"id" text PRIMARY KEY NOT NULL,
	"thread_id" text,
	"firing_id" text,
	"tool" text NOT NULL,
	"job_id" text NOT NULL,
	"summary" text NOT NULL,
	"is_start" boolean NOT NULL,
	"is_done" boolean DEFAULT false NOT NULL,
	"refusal" text,
	"created_at" timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);
--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "kind" text DEFAULT 'job' NOT NULL;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "origin" text DEFAULT 'person' NOT NULL;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "parent_id" text;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "agent" text;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "skills" text[] DEFAULT '{}' NOT NULL;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "ask_seconds" integer;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "given" text[] DEFAULT '{}' NOT NULL;--> statement-breakpoint
CREATE INDEX "memories_by_agent" ON "memories" USING btree ("project_id","agent");--> statement-breakpoint
CREATE INDEX "comments_by_job" ON "comments" USING btree ("job_id");--> statement-breakpoint
CREATE INDEX "due_comments" ON "comments" USING btree ("id") WHERE "comments"."is_due";--> statement-breakpoint
CREATE INDEX "firings_by_routine" ON "firings" USING btree ("routine_id","created_at");--> statement-breakpoint
CREATE INDEX "firings_by_job" ON "firings" USING btree ("job_id");--> statement-breakpoint
CREATE INDEX "due_firings" ON "firings" USING btree ("id") WHERE "firings"."state" = 'due';--> statement-breakpoint
CREATE INDEX "actions_by_firing" ON "actions" USING btree ("firing_id");--> statement-breakpoint
ALTER TABLE "jobs" RENAME COLUMN "images" TO "attachments";
