# shellcheck shell=bash
# The Kubernetes daemons. Timings are Kubernetes's defaults, unless the sandbox has short timers. Rate limits and
# durability are relaxed.

export KUBECONFIG=$STATE/kubeconfig
# One self-signed certificate is the authority, every server's certificate and the signer of tokens.
CERTIFICATE=$STATE/cluster.crt
KEY=$STATE/cluster.key
VOLUME_PLUGINS=$STATE/volume-plugins
API_QPS=500
# Twenty daemons share a few cores, and memory is the cheaper.
export GOGC=400

make_credentials() {
  local token names=IP:$HUB_ADDRESS,IP:$API_SERVICE_ADDRESS,DNS:kubernetes.default.svc
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650 -subj /CN=sandbox \
    -addext "subjectAltName=$names,DNS:kubernetes.default.svc.cluster.local" -keyout "$KEY" -out "$CERTIFICATE"
  token=$(openssl rand -hex 24)
  echo "$token,admin,admin,system:masters" >tokens.csv
  cat >"$KUBECONFIG" <<YAML
apiVersion: v1
kind: Config
current-context: sandbox
clusters:
  - name: sandbox
    cluster:
      server: https://$HUB_ADDRESS:6443
      disable-compression: true
      certificate-authority-data: $(base64 -w0 "$CERTIFICATE")
users:
  - { name: admin, user: { token: "$token" } }
contexts:
  - { name: sandbox, context: { cluster: sandbox, user: admin } }
  - { name: prod, context: { cluster: sandbox, user: admin } }
YAML
}

start_api_server() {
  daemon etcd etcd --data-dir memory/etcd --unsafe-no-fsync --log-level warn
  wait_for 60 etcd curl --fail http://127.0.0.1:2379/health
  # Both features need progress reports that etcd 3.4.16 cannot give; with them on, new watches time out.
  daemon kube-apiserver kube-apiserver --feature-gates WatchList=false,SizeBasedListCostEstimate=false \
    --etcd-servers http://127.0.0.1:2379 --advertise-address "$HUB_ADDRESS" \
    --tls-cert-file "$CERTIFICATE" --tls-private-key-file "$KEY" \
    --token-auth-file tokens.csv --authorization-mode RBAC --allow-privileged --enable-priority-and-fairness=false \
    --service-account-issuer https://kubernetes.default.svc \
    --service-account-key-file "$CERTIFICATE" --service-account-signing-key-file "$KEY" \
    --service-cluster-ip-range "$SERVICE_RANGE" --kubelet-preferred-address-types InternalIP \
    --kubelet-client-certificate "$CERTIFICATE" --kubelet-client-key "$KEY"
  wait_for 120 "the API server" curl --fail --cacert "$CERTIFICATE" "https://$HUB_ADDRESS:6443/readyz"
}

start_controllers() {
  local flags=(--kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0)
  flags+=(--kube-api-qps "$API_QPS" --kube-api-burst "$API_QPS")
  # That one would grow FlexVolumes behind the resizer's back.
  daemon kube-controller-manager kube-controller-manager "${flags[@]}" --controllers '*,-persistentvolume-expander' \
    --node-monitor-grace-period "$(timer 50s 20s)" \
    --service-account-private-key-file "$KEY" --root-ca-file "$CERTIFICATE" --flex-volume-plugin-dir "$VOLUME_PLUGINS"
  daemon kube-scheduler kube-scheduler "${flags[@]}"
}

# start_kube_proxy PLACE [FLAG...]: the zeros keep it from changing the machine's own settings.
start_kube_proxy() {
  daemon "$1-kube-proxy" kube-proxy --kubeconfig "$KUBECONFIG" --proxy-mode iptables --cluster-cidr "$POD_RANGE" \
    --conntrack-max-per-core 0 --oom-score-adj 0 "${@:2}"
}
