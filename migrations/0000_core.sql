CREATE TABLE "events" (
	"seq" bigserial PRIMARY KEY NOT NULL,
	"job_id" text,
	"run_id" text,
	"type" text NOT NULL,
	"json" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "decisions" (
	"id" text PRIMARY KEY NOT NULL,
	"kind" text NOT NULL,
	"job_id" text,
	"run_id" text,
	"subject" text NOT NULL,
	"card" text NOT NULL,
	"digest" text NOT NULL,
	"state" text DEFAULT 'open' NOT NULL,
	"answer" text,
	"answered_by" text,
	"answered_via" text,
	"void_reason" text,
	"created_at" timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
	"closed_at" timestamp with time zone
);
--> statement-breakpoint
CREATE TABLE "jobs" (
	"id" text PRIMARY KEY NOT NULL,
	"number" bigserial NOT NULL,
	"project_id" text NOT NULL,
	"title" text NOT NULL,
	"brief" text NOT NULL,
	"state" text NOT NULL,
	"reason" text,
	"version" integer DEFAULT 0 NOT NULL,
	"engine" text NOT NULL,
	"model" text,
	"mode" text NOT NULL,
	"is_planning" boolean DEFAULT false NOT NULL,
	"is_unattended" boolean DEFAULT false NOT NULL,
	"images" text NOT NULL,
	"overrides" text NOT NULL,
	"survey" text NOT NULL,
	"base" text,
	"branch" text,
	"worktree" text,
	"start_commit" text,
	"port" integer,
	"run_id" text,
	"session_id" text,
	"unsaid" text NOT NULL,
	"summary" text,
	"fix_rounds" integer DEFAULT 0 NOT NULL,
	"retry_from" text DEFAULT 'work' NOT NULL,
	"commit" text,
	"check" text,
	"reviewed" text,
	"landing" text,
	"is_discarded" boolean DEFAULT false NOT NULL,
	"cleanup" text,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	"moved_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "passes" (
	"project_id" text NOT NULL,
	"tree" text NOT NULL,
	"command_digest" text NOT NULL,
	"folder" text NOT NULL,
	CONSTRAINT "passes_project_id_tree_command_digest_folder_pk" PRIMARY KEY("project_id","tree","command_digest","folder")
);
--> statement-breakpoint
CREATE TABLE "grants" (
	"id" text PRIMARY KEY NOT NULL,
	"project_id" text NOT NULL,
	"job_id" text,
	"rule" text NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "projects" (
	"id" text PRIMARY KEY NOT NULL,
	"path" text NOT NULL,
	"in_place" boolean DEFAULT false NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "projects_path_unique" UNIQUE("path")
);
--> statement-breakpoint
CREATE TABLE "trust" (
	"project_id" text NOT NULL,
	"digest" text NOT NULL,
	"is_trusted" boolean NOT NULL,
	CONSTRAINT "trust_project_id_digest_pk" PRIMARY KEY("project_id","digest")
);
--> statement-breakpoint
CREATE TABLE "commands" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"run_id" text NOT NULL,
	"body" text NOT NULL,
	"is_applied" boolean DEFAULT false NOT NULL
);
--> statement-breakpoint
CREATE TABLE "runs" (
	"id" text PRIMARY KEY NOT NULL,
	"job_id" text NOT NULL,
	"purpose" text NOT NULL,
	"input" text NOT NULL,
	"engine" text,
	"state" text DEFAULT 'queued' NOT NULL,
	"position" bigint NOT NULL,
	"held_for" text,
	"pause" text,
	"token_digest" text,
	"journal_offset" bigint DEFAULT 0 NOT NULL,
	"session_id" text,
	"exit" text,
	"created_at" timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
	"stop_requested_at" timestamp with time zone,
	"ended_at" timestamp with time zone
);
--> statement-breakpoint
CREATE TABLE "job_totals" (
	"job_id" text PRIMARY KEY NOT NULL,
	"spend" json NOT NULL
);
--> statement-breakpoint
CREATE TABLE "ledger" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"job_id" text NOT NULL,
	"run_id" text NOT NULL,
	"model" text,
	"input_tokens" bigint DEFAULT 0 NOT NULL,
	"output_tokens" bigint DEFAULT 0 NOT NULL,
	"cache_read_tokens" bigint DEFAULT 0 NOT NULL,
	"cache_write_tokens" bigint DEFAULT 0 NOT NULL,
	"usd" numeric(20, 10),
	"is_final" boolean NOT NULL,
	"misses_tokens" boolean DEFAULT false NOT NULL,
	"at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
ALTER TABLE "jobs" ADD CONSTRAINT "jobs_project_id_projects_id_fk" FOREIGN KEY ("project_id") REFERENCES "public"."projects"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "passes" ADD CONSTRAINT "passes_project_id_projects_id_fk" FOREIGN KEY ("project_id") REFERENCES "public"."projects"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "grants" ADD CONSTRAINT "grants_project_id_projects_id_fk" FOREIGN KEY ("project_id") REFERENCES "public"."projects"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "trust" ADD CONSTRAINT "trust_project_id_projects_id_fk" FOREIGN KEY ("project_id") REFERENCES "public"."projects"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "commands" ADD CONSTRAINT "commands_run_id_runs_id_fk" FOREIGN KEY ("run_id") REFERENCES "public"."runs"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "events_by_job" ON "events" USING btree ("job_id","seq");--> statement-breakpoint
CREATE INDEX "open_decisions" ON "decisions" USING btree ("created_at") WHERE "decisions"."state" = 'open';--> statement-breakpoint
CREATE INDEX "decisions_by_job" ON "decisions" USING btree ("job_id");--> statement-breakpoint
CREATE INDEX "jobs_by_project" ON "jobs" USING btree ("project_id","number");--> statement-breakpoint
CREATE INDEX "jobs_by_state" ON "jobs" USING btree ("state");--> statement-breakpoint
CREATE INDEX "jobs_to_clean" ON "jobs" USING btree ("id") WHERE "jobs"."cleanup" = 'due';--> statement-breakpoint
CREATE INDEX "grants_by_project" ON "grants" USING btree ("project_id","job_id");--> statement-breakpoint
CREATE INDEX "unapplied_commands" ON "commands" USING btree ("run_id") WHERE not "commands"."is_applied";--> statement-breakpoint
CREATE INDEX "unended_runs" ON "runs" USING btree ("position") WHERE "runs"."state" <> 'ended';--> statement-breakpoint
CREATE INDEX "runs_by_job" ON "runs" USING btree ("job_id");--> statement-breakpoint
CREATE INDEX "ledger_by_job" ON "ledger" USING btree ("job_id");