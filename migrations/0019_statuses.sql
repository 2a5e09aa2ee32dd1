ALTER TABLE "jobs" ADD COLUMN "status" text;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "status_kind" text;--> statement-breakpoint
-- A stored sentence stays as it is. It gets its kind where muxcrew acts on that, and otherwise the kind "other".
CREATE FUNCTION status_of(job jobs) RETURNS jsonb LANGUAGE sql AS $$
SELECT CASE
	WHEN job.reason LIKE 'held: %' THEN jsonb_build_object('kind', 'held', 'cause', substr(job.reason, 7))
	WHEN job.state = 'waiting' AND job.reason LIKE 'interrupted%'
		THEN jsonb_strip_nulls(jsonb_build_object('kind', 'interrupted', 'news', substring(job.reason FROM '^interrupted: (.*); ')))
	WHEN job.state = 'waiting' AND job.reason LIKE 'taken over: %' THEN '{"kind": "taken-over"}'
	WHEN job.state = 'waiting' AND job.reason ~ '^(permission|question|plan|trust|step|attempt): '
		THEN jsonb_build_object('kind', 'asking', 'decision', split_part(job.reason, ': ', 1), 'about', substring(job.reason FROM ': (.*)'))
	WHEN job.kind = 'preview' AND job.reason LIKE 'serving%'
		THEN jsonb_build_object('kind', 'serving', 'isOpenToNetwork', job.reason <> 'serving')
	WHEN job.state = 'review' AND job.reason LIKE 'ready to merge%'
		THEN jsonb_strip_nulls(jsonb_build_object('kind', 'ready', 'hasPassed',
			CASE WHEN job.reason NOT LIKE '%unchecked' THEN job.reason = 'ready to merge' END))
	WHEN job.state = 'review' AND job.reason LIKE 'it has come to conflict with %'
		THEN jsonb_build_object('kind', 'new-conflict', 'id', job.id, 'base', job.base, 'files', substring(job.reason FROM ' in ([^\n]*)\.'))
	WHEN job.kind = 'design' AND job.reason = 'not installed; read it first' THEN '{"kind": "not-installed"}'
	WHEN job.state = 'done' AND job.reason LIKE 'merged on GitHub as %'
		THEN jsonb_strip_nulls(jsonb_build_object('kind', 'merged-on-github', 'commit', job.landing,
			'number', substring(job.reason FROM '#(\d+)')::integer,
			'lackingBase', substring(job.reason FROM '; your (\S+) does not have it yet'),
			'hasLaterWork', job.reason LIKE '%its later work is under%'))
	WHEN job.state = 'failed' THEN jsonb_build_object('kind', 'error', 'message', job.reason)
	ELSE jsonb_build_object('kind', 'other', 'text', job.reason)
END || CASE WHEN job.cleanup IN ('kept', 'removed') AND job.reason LIKE E'%\n%' THEN jsonb_build_object('left', jsonb_build_object(
	CASE job.cleanup WHEN 'kept' THEN 'worktree' ELSE 'branch' END,
	substring(regexp_replace(job.reason, '\nIts files that git does not hold are kept in .*', '') FROM '\n(.*)'),
	'files', substring(job.reason FROM '\nIts files that git does not hold are kept in (.*)'))) ELSE '{}' END
$$;--> statement-breakpoint
UPDATE jobs SET status = status_of(jobs)::text, status_kind = status_of(jobs) ->> 'kind' WHERE reason IS NOT NULL;--> statement-breakpoint
DROP FUNCTION status_of;
