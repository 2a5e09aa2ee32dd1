CREATE TABLE "hosts" (
	"name" text PRIMARY KEY NOT NULL,
	"address" text NOT NULL,
	"slots" integer,
	"is_draining" boolean DEFAULT false NOT NULL,
	"findings" text NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
ALTER TABLE "grants" ADD COLUMN "host" text;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "machine" text;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "is_left_behind" boolean DEFAULT false NOT NULL;--> statement-breakpoint
CREATE INDEX "runs_left_behind" ON "runs" USING btree ("machine") WHERE "runs"."is_left_behind";