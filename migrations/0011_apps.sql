CREATE TABLE "apps" (
	"id" text PRIMARY KEY NOT NULL,
	"project_id" text NOT NULL,
	"manifest" text NOT NULL,
	"commit" text NOT NULL,
	"first_commit" text NOT NULL,
	"seen_commit" text NOT NULL,
	"declined_commit" text,
	"fault" text,
	"source" text,
	"is_on" boolean DEFAULT true NOT NULL,
	"grants" text NOT NULL,
	"filed_jobs" text[] DEFAULT '{}' NOT NULL,
	"token_digest" text,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL
);
