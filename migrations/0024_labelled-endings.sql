-- A card that can still be answered gets an option of its own for ending the job.
UPDATE "decisions" SET "card" = replace(replace("card",
  '{"id":"reject","label":"Do not merge","description":"With a note, the job goes back to its agent","key":"n","role":"deny"}',
  '{"id":"reject","label":"Ask for changes","notePrompt":"What should change?","key":"n","role":"deny"}'),
  '{"id":"discard","label":"Discard the job","key":"x"}',
  '{"id":"discard","label":"Discard the job","key":"x"},{"id":"cancel","label":"Cancel the job","description":"Its work is kept","role":"deny"}')
WHERE "kind" = 'merge' AND ("state" = 'open' OR "id" IN (
  SELECT DISTINCT ON ("job_id") "id" FROM "decisions"
  WHERE "kind" = 'merge' AND "job_id" IN (SELECT "id" FROM "jobs" WHERE "state" = 'merging')
  ORDER BY "job_id", "created_at" DESC
));--> statement-breakpoint
UPDATE "decisions" SET "card" = replace(replace("card",
  '"description":"Say which in a note; with none, the job is cancelled","key":"n","role":"deny"}',
  '"notePrompt":"What should change?","key":"n","role":"deny"},{"id":"cancel","label":"Cancel the job","role":"deny"}'),
  '"description":"Say which in a note; with none, the plan is dropped","key":"n","role":"deny"}',
  '"notePrompt":"What should change?","key":"n","role":"deny"},{"id":"cancel","label":"Drop the plan","role":"deny"}')
WHERE "kind" = 'plan' AND "state" = 'open';
