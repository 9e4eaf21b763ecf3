#!/bin/bash
# cons.sh in_plaintext|over_tls PORT. Runs in a member's pod after digest.sh, and lists that port's connections.
printf cons | "$1" 127.0.0.1 "$2"
