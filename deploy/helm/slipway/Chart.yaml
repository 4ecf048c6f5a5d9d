apiVersion: v2
name: slipway
description: Slipway's managers and workers, or the provider of one cluster
kubeVersion: ">=1.30.0-0"
# The tag of every Slipway image follows from this.
version: &release 0.2.0
appVersion: *release
