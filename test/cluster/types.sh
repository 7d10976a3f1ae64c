#!/bin/sh
# The files that import Temporal's SDK are checked against its own types, wherever install.sh has brought those.
if [ -f test/cluster/node_modules/.installed ]; then exec tsc -p test/cluster; fi
echo "src/cluster/temporal is not checked without Temporal's SDK. \`npm run test:cluster\` installs that, and checks it."
