CREATE TABLE "owner" (
	"id" text PRIMARY KEY NOT NULL,
	"path" text NOT NULL,
	"host" text NOT NULL
);
