apiVersion: v2
name: quoin
description: A GPU scheduler for Kubernetes. It installs in shadow mode, which only watches and records.
type: application
version: 0.1.0
appVersion: 0.1.0
