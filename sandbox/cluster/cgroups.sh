# shellcheck shell=bash
# Gives each node a cgroup tree that looks to its kubelet like a whole machine's, under cgroup v1 or v2.

CGROUPS=/sys/fs/cgroup

has_cgroup_v2() { [[ -e $CGROUPS/cgroup.controllers ]]; }

# Prints "CONTROLLERS PATH" for each v1 hierarchy that this process is in.
v1_hierarchies() { awk -F: '$2 != "" { print $2, $3 }' /proc/self/cgroup; }

delegate_controllers() {
  sed -E 's/[^ ]+/+&/g' "$1/cgroup.controllers" >"$1/cgroup.subtree_control"
}

# enter_cgroup FOLDER: records the folder before making it, so that `down` finds it even after a crash.
enter_cgroup() {
  local setting
  echo "$1" >>"$STATE/cgroups"
  mkdir -p "$1"
  for setting in cpuset.cpus cpuset.mems; do
    # A new v1 cpuset admits no process until it has both.
    if ! has_cgroup_v2 && [[ -e $1/$setting ]]; then cat "$1/../$setting" >"$1/$setting"; fi
  done
  echo 0 >"$1/cgroup.procs"
}

# enter_node_cgroups NODE: moves the calling shell.
enter_node_cgroups() {
  local name controllers path
  name=sandbox-$SANDBOX_NAME-$(cksum <<<"$STATE" | cut -d' ' -f1)-$1
  if has_cgroup_v2; then
    # Under v2 only the root may hold processes and also hand controllers down.
    delegate_controllers "$CGROUPS"
    enter_cgroup "$CGROUPS/$name"
  else
    while read -r controllers path; do
      enter_cgroup "$CGROUPS/${controllers#name=}${path%/}/$name"
    done < <(v1_hierarchies)
  fi
}

# In a node's new cgroup and mount namespaces: replaces /sys with the node's own view.
mount_node_cgroups() {
  local controllers folder alias version=1
  if has_cgroup_v2; then version=2; fi
  umount --recursive "$CGROUPS"
  mount -t sysfs sysfs /sys
  if ((version == 2)); then
    mount -t cgroup2 cgroup2 "$CGROUPS"
    mkdir "$CGROUPS/init" # Step aside, so that the node's root can hand controllers down.
    echo 0 >"$CGROUPS/init/cgroup.procs"
    delegate_controllers "$CGROUPS"
    return
  fi
  mount -t tmpfs tmpfs "$CGROUPS"
  while read -r controllers _; do
    folder=$CGROUPS/${controllers#name=}
    mkdir "$folder"
    mount -t cgroup -o "${controllers/#name=/none,name=}" cgroup "$folder"
    if [[ $controllers == *,* ]]; then
      for alias in ${controllers//,/ }; do ln -s "$folder" "$CGROUPS/$alias"; done
    fi
  done < <(v1_hierarchies)
}

remove_cgroups() {
  local folder
  [[ -e $STATE/cgroups ]] || return 0
  while read -r folder; do
    [[ ! -d $folder ]] || find "$folder" -depth -type d -delete || return 1
  done <"$STATE/cgroups"
}
