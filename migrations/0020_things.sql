CREATE TABLE "conversations" (
	"id" text PRIMARY KEY NOT NULL,
	"brief" text NOT NULL,
	"attachments" text NOT NULL,
	"agent" text,
	"skills" text[] DEFAULT '{}' NOT NULL,
	"engine" text NOT NULL,
	"model" text,
	"tier" text,
	"budget_usd" numeric(20, 10),
	"mode" text NOT NULL,
	"is_planning" boolean DEFAULT false NOT NULL,
	"is_unattended" boolean DEFAULT false NOT NULL,
	"ask_seconds" integer,
	"overrides" text NOT NULL,
	"survey" text NOT NULL,
	"seat" text,
	"step_id" text,
	"session_id" text,
	"unsaid" text NOT NULL,
	"summary" text,
	"fix_rounds" integer DEFAULT 0 NOT NULL,
	"has_read_outside" boolean DEFAULT false NOT NULL
);--> statement-breakpoint
CREATE TABLE "services" (
	"id" text PRIMARY KEY NOT NULL,
	"target" text NOT NULL,
	"port" integer NOT NULL
);--> statement-breakpoint
CREATE TABLE "tasks" (
	"id" text PRIMARY KEY NOT NULL,
	"crew" text,
	"source" text,
	"after" text[] DEFAULT '{}' NOT NULL,
	"bakeoff" text,
	"folder" text,
	"on_red_base" text,
	"retry_from" text DEFAULT 'work' NOT NULL,
	"commit" text,
	"check" text,
	"checks" text DEFAULT '{}' NOT NULL,
	"notes" text DEFAULT '[]' NOT NULL,
	"message" text,
	"pull_text" text DEFAULT '{}' NOT NULL,
	"diff_size" text,
	"reviewed" text,
	"needs_review" boolean DEFAULT false NOT NULL,
	"conflicts" text DEFAULT '[]' NOT NULL,
	"lands_by" text DEFAULT 'merge' NOT NULL,
	"pull" text,
	"landing" text
);--> statement-breakpoint
CREATE TABLE "checkouts" (
	"workspace_id" text NOT NULL,
	"project_id" text NOT NULL,
	"base" text NOT NULL,
	"branch" text NOT NULL,
	"worktree" text NOT NULL,
	"start_commit" text,
	"base_commits" text[] DEFAULT '{}' NOT NULL,
	CONSTRAINT "checkouts_workspace_id_project_id_pk" PRIMARY KEY("workspace_id","project_id")
);--> statement-breakpoint
CREATE TABLE "workspaces" (
	"id" text PRIMARY KEY NOT NULL,
	"host" text DEFAULT 'local' NOT NULL,
	"port" integer
);--> statement-breakpoint
ALTER TABLE "conversations" ADD CONSTRAINT "conversations_id_jobs_id_fk" FOREIGN KEY ("id") REFERENCES "public"."jobs"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "services" ADD CONSTRAINT "services_id_jobs_id_fk" FOREIGN KEY ("id") REFERENCES "public"."jobs"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tasks" ADD CONSTRAINT "tasks_id_jobs_id_fk" FOREIGN KEY ("id") REFERENCES "public"."jobs"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "checkouts" ADD CONSTRAINT "checkouts_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "checkouts" ADD CONSTRAINT "checkouts_project_id_projects_id_fk" FOREIGN KEY ("project_id") REFERENCES "public"."projects"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "workspaces" ADD CONSTRAINT "workspaces_id_jobs_id_fk" FOREIGN KEY ("id") REFERENCES "public"."jobs"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "tasks_by_bakeoff" ON "tasks" USING btree ("bakeoff");--> statement-breakpoint
CREATE INDEX "tasks_with_conflicts" ON "tasks" USING btree ("id") WHERE "tasks"."conflicts" <> '[]';--> statement-breakpoint
CREATE INDEX "tasks_with_live_pulls" ON "tasks" USING btree ("id") WHERE "tasks"."pull" ~ '"is(Open|Awaited)":true';--> statement-breakpoint
CREATE INDEX "workspaces_with_ports" ON "workspaces" USING btree ("port") WHERE "workspaces"."port" is not null;--> statement-breakpoint
INSERT INTO tasks ("id", "crew", "source", "after", "bakeoff", "folder", "on_red_base", "retry_from", "commit", "check", "checks", "notes", "message", "pull_text", "diff_size", "reviewed", "needs_review", "conflicts", "lands_by", "pull", "landing")
SELECT "id", "crew", "source", "after", "bakeoff", "folder", "on_red_base", "retry_from", "commit", "check", "checks", "notes", "message", "pull_text", "diff_size", "reviewed", "needs_review", "conflicts", "lands_by", "pull", "landing" FROM jobs WHERE kind = 'job';--> statement-breakpoint
INSERT INTO conversations ("id", "brief", "attachments", "agent", "skills", "engine", "model", "tier", "budget_usd", "mode", "is_planning", "is_unattended", "ask_seconds", "overrides", "survey", "seat", "step_id", "session_id", "unsaid", "summary", "fix_rounds", "has_read_outside")
SELECT "id", "brief", "attachments", "agent", "skills", "engine", "model", "tier", "budget_usd", "mode", "is_planning", "is_unattended", "ask_seconds", "overrides", "survey", "seat", "step_id", "session_id", "unsaid", "summary", "fix_rounds", "has_read_outside" FROM jobs WHERE kind NOT IN ('preview', 'app');--> statement-breakpoint
INSERT INTO services (id, target, port) SELECT id, brief, coalesce(port, 0) FROM jobs WHERE kind IN ('preview', 'app');--> statement-breakpoint
INSERT INTO workspaces (id, port) SELECT id, port FROM jobs WHERE kind = 'job' OR worktree IS NOT NULL;--> statement-breakpoint
INSERT INTO checkouts (workspace_id, project_id, base, branch, worktree, start_commit, base_commits)
SELECT id, project_id, base, branch, worktree, start_commit, base_commits FROM jobs WHERE worktree IS NOT NULL;--> statement-breakpoint
DROP TRIGGER keep_trigrams ON jobs;--> statement-breakpoint
CREATE OR REPLACE FUNCTION keep_trigrams() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	INSERT INTO job_trigrams
	SELECT id, trigrams_of(concat_ws(' ', id, title, reason, engine, model, brief)) FROM jobs JOIN conversations USING (id)
	WHERE id = NEW.id AND state IN ('done', 'failed', 'cancelled')
	ON CONFLICT (job_id) DO UPDATE SET trigrams = excluded.trigrams;
	RETURN NULL;
END $$;--> statement-breakpoint
CREATE TRIGGER keep_trigrams AFTER UPDATE OF state, title, reason ON jobs
FOR EACH ROW WHEN (NEW.state IN ('done', 'failed', 'cancelled')) EXECUTE FUNCTION keep_trigrams();--> statement-breakpoint
CREATE TRIGGER keep_trigrams AFTER INSERT OR UPDATE OF engine, model, brief ON conversations
FOR EACH ROW EXECUTE FUNCTION keep_trigrams();--> statement-breakpoint
DROP INDEX "jobs_by_bakeoff";--> statement-breakpoint
DROP INDEX "jobs_with_ports";--> statement-breakpoint
DROP INDEX "jobs_with_conflicts";--> statement-breakpoint
DROP INDEX "jobs_with_live_pulls";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "has_read_outside";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "crew";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "seat";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "step_id";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "source";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "after";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "bakeoff";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "brief";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "agent";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "skills";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "engine";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "model";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "tier";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "budget_usd";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "mode";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "is_planning";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "is_unattended";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "ask_seconds";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "attachments";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "overrides";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "survey";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "base";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "branch";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "worktree";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "start_commit";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "base_commits";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "folder";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "port";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "session_id";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "unsaid";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "summary";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "fix_rounds";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "on_red_base";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "retry_from";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "commit";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "check";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "checks";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "notes";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "message";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "pull_text";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "diff_size";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "reviewed";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "needs_review";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "conflicts";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "lands_by";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "pull";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "landing";
--> statement-breakpoint
ANALYZE jobs, tasks, conversations, workspaces, checkouts, services;
