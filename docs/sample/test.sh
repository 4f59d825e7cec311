#!/bin/sh
# Stands in for a test suite: 900 tests, of which one fails, and a token in a debug line.
seq -f 'test cart::case_%g ... ok' 1 450
echo 'test cart::total_with_tax ... FAILED'
echo 'error: src/cart.rs:42: expected 1080, got 1000'
echo "request was sent with API_TOKEN=$(echo made up | cksum | tr ' ' x)Zq7Lw"
seq -f 'test cart::case_%g ... ok' 451 899
echo 'test result: FAILED. 899 passed; 1 failed'
exit 1
