require('./start.cjs').start('hook');
