CREATE TABLE "messages" (
	"id" text PRIMARY KEY NOT NULL,
	"number" bigserial NOT NULL,
	"job_id" text NOT NULL,
	"kind" text NOT NULL,
	"from" text NOT NULL,
	"to" text,
	"role" text,
	"text" text NOT NULL,
	"state" text NOT NULL,
	"hops" integer DEFAULT 0 NOT NULL,
	"run_id" text,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "steps" (
	"job_id" text NOT NULL,
	"id" text NOT NULL,
	"member_ids" text[] NOT NULL,
	"outputs" text,
	"pick" integer,
	"is_adopted" boolean DEFAULT false NOT NULL,
	CONSTRAINT "steps_job_id_id_pk" PRIMARY KEY("job_id","id")
);
--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "crew" text;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "seat" text;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "step_id" text;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "owner_id" text;--> statement-breakpoint
CREATE INDEX "messages_by_job" ON "messages" USING btree ("job_id","number");--> statement-breakpoint
CREATE INDEX "jobs_by_parent" ON "jobs" USING btree ("parent_id");