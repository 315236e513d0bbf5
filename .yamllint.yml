extends: default
# These are YAML only once Helm has filled them in.
ignore: [deploy/helm/pombo/templates/]
rules:
  document-start: disable
  line-length: {max: 120}
