ALTER TABLE "checkouts" ADD COLUMN "beginning" text;--> statement-breakpoint
ALTER TABLE "checkouts" ADD COLUMN "stacked_on" text;