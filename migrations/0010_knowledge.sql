CREATE TABLE "chunks" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "chunks_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"project_id" text NOT NULL,
	"path" text NOT NULL,
	"start_line" integer NOT NULL,
	"end_line" integer NOT NULL,
	"place" text,
	"symbol" text,
	"passage" text NOT NULL,
	"words" "tsvector" NOT NULL
);
--> statement-breakpoint
CREATE TABLE "indexed_files" (
	"project_id" text NOT NULL,
	"path" text NOT NULL,
	"stamp" text NOT NULL,
	"digest" text NOT NULL,
	"language" text,
	"lines" integer DEFAULT 0 NOT NULL,
	"symbols" text NOT NULL,
	"specifiers" text NOT NULL,
	"imports" text[] DEFAULT '{}' NOT NULL,
	"rank" real DEFAULT 0 NOT NULL,
	"fault" text,
	CONSTRAINT "indexed_files_project_id_path_pk" PRIMARY KEY("project_id","path")
);
--> statement-breakpoint
CREATE TABLE "indexes" (
	"project_id" text PRIMARY KEY NOT NULL,
	"branch" text,
	"commit" text,
	"files" integer NOT NULL,
	"chunks" integer NOT NULL,
	"warning" text,
	"scanned_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "passages" (
	"digest" text PRIMARY KEY NOT NULL,
	"text" text NOT NULL,
	"heading" text,
	"model" text,
	"vector" "bytea",
	"used_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "wiki_attached" (
	"job_id" text NOT NULL,
	"page_id" text NOT NULL,
	"base" integer,
	CONSTRAINT "wiki_attached_job_id_page_id_pk" PRIMARY KEY("job_id","page_id")
);
--> statement-breakpoint
CREATE TABLE "wiki_links" (
	"page_id" text NOT NULL,
	"name" text NOT NULL,
	CONSTRAINT "wiki_links_name_page_id_pk" PRIMARY KEY("name","page_id")
);
--> statement-breakpoint
CREATE TABLE "wiki_pages" (
	"id" text PRIMARY KEY NOT NULL,
	"project_id" text NOT NULL,
	"name" text NOT NULL,
	"parent_id" text,
	"title" text NOT NULL,
	"revision" integer,
	"words" "tsvector",
	"report_id" text,
	"updated_at" timestamp with time zone DEFAULT now() NOT NULL,
	"removed_at" timestamp with time zone,
	CONSTRAINT "wiki_pages_reportId_unique" UNIQUE("report_id"),
	CONSTRAINT "wiki_pages_projectId_name_unique" UNIQUE("project_id","name")
);
--> statement-breakpoint
CREATE TABLE "wiki_revisions" (
	"page_id" text NOT NULL,
	"number" integer NOT NULL,
	"base" integer,
	"title" text NOT NULL,
	"text" text NOT NULL,
	"state" text NOT NULL,
	"author" text NOT NULL,
	"by" text NOT NULL,
	"job_id" text,
	"note" text,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "wiki_revisions_page_id_number_pk" PRIMARY KEY("page_id","number")
);
--> statement-breakpoint
CREATE TABLE "wiki_files" (
	"id" text PRIMARY KEY NOT NULL,
	"name" text NOT NULL,
	"media_type" text NOT NULL,
	"bucket" text,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
ALTER TABLE "projects" ADD COLUMN "is_space" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "wiki_attached" ADD CONSTRAINT "wiki_attached_page_id_wiki_pages_id_fk" FOREIGN KEY ("page_id") REFERENCES "public"."wiki_pages"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "wiki_links" ADD CONSTRAINT "wiki_links_page_id_wiki_pages_id_fk" FOREIGN KEY ("page_id") REFERENCES "public"."wiki_pages"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "wiki_pages" ADD CONSTRAINT "wiki_pages_project_id_projects_id_fk" FOREIGN KEY ("project_id") REFERENCES "public"."projects"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "wiki_revisions" ADD CONSTRAINT "wiki_revisions_page_id_wiki_pages_id_fk" FOREIGN KEY ("page_id") REFERENCES "public"."wiki_pages"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "chunks_by_file" ON "chunks" USING btree ("project_id","path");--> statement-breakpoint
CREATE INDEX "chunks_by_words" ON "chunks" USING gin ("words");--> statement-breakpoint
CREATE INDEX "wiki_links_by_page" ON "wiki_links" USING btree ("page_id");--> statement-breakpoint
CREATE INDEX "wiki_by_words" ON "wiki_pages" USING gin ("words");