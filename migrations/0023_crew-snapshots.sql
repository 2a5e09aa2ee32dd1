CREATE TABLE "crew_snapshots" (
	"job_id" text NOT NULL,
	"first_checkpoint" integer NOT NULL,
	"last_checkpoint" integer NOT NULL,
	"snapshot" text NOT NULL,
	CONSTRAINT "crew_snapshots_job_id_first_checkpoint_pk" PRIMARY KEY("job_id","first_checkpoint")
);
--> statement-breakpoint
ALTER TABLE "messages" ADD COLUMN "is_taken_back" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "steps" ADD COLUMN "is_reopened" boolean DEFAULT false NOT NULL;