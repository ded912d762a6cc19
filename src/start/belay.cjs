#!/usr/bin/env node
if (['search', 'show', 'status'].includes(process.argv[2])) require('./start.cjs').start('quick');
else import('./cli.js');
