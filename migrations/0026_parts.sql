ALTER TABLE "checkouts" ADD COLUMN "part" text;--> statement-breakpoint
ALTER TABLE "checkouts" ADD COLUMN "landed" text[] DEFAULT '{}' NOT NULL;