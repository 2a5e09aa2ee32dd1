-- These results came from worktrees that held more than the commit, so none of them may be used again.
DELETE FROM "passes";--> statement-breakpoint
CREATE TABLE "bases" (
	"project_id" text NOT NULL,
	"branch" text NOT NULL,
	"upstream" text NOT NULL,
	"ahead" integer NOT NULL,
	"behind" integer NOT NULL,
	"fault" text,
	CONSTRAINT "bases_project_id_branch_pk" PRIMARY KEY("project_id","branch")
);
--> statement-breakpoint
ALTER TABLE "passes" DROP CONSTRAINT "passes_project_id_tree_command_digest_folder_pk";--> statement-breakpoint
ALTER TABLE "passes" ADD CONSTRAINT "passes_project_id_tree_command_digest_pk" PRIMARY KEY("project_id","tree","command_digest");--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "base_commits" text[] DEFAULT '{}' NOT NULL;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "folder" text;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "on_red_base" text;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "checks" text DEFAULT '{}' NOT NULL;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "notes" text DEFAULT '[]' NOT NULL;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "message" text;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "pull_text" text DEFAULT '{}' NOT NULL;--> statement-breakpoint
ALTER TABLE "projects" ADD COLUMN "git_folder" text;--> statement-breakpoint
ALTER TABLE "bases" ADD CONSTRAINT "bases_project_id_projects_id_fk" FOREIGN KEY ("project_id") REFERENCES "public"."projects"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "passes" DROP COLUMN "folder";