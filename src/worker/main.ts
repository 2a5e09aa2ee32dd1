if (process.argv[2] === 'serve') process.stdin.pipe(process.stdout);
