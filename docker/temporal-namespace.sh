#!/bin/sh
# Creates the namespace, and waits until the server takes calls for it. Safe to run again.
set -eu
namespace="${TEMPORAL_NAMESPACE:-default}"

for _ in $(seq 60); do
  temporal workflow count --namespace "$namespace" >/dev/null 2>&1 && exit 0
  temporal operator namespace create --namespace "$namespace" --retention "$HISTORY_RETENTION" || true
  sleep 2
done
echo "Temporal at $TEMPORAL_ADDRESS does not serve the namespace $namespace." >&2
exit 1
