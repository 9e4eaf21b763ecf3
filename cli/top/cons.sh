#!/bin/bash
# cons.sh PORT: asks a member's TLS port for its connections, under the member's own certificate.
identity=(-key /tls/tls.key -cert /tls/tls.crt -cert_chain /tls/tls.crt)
printf cons | openssl s_client -quiet -ignore_unexpected_eof -connect "127.0.0.1:$1" "${identity[@]}"
