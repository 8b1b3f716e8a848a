name: votum
requiredVersions:
  # Older versions cannot create the app from infra/app.bicepparam.
  azd: ">= 1.20.0"
services:
  votum:
    host: containerapp
    language: docker
    project: .
    module: app
    docker:
      # The registry builds the image, so the operator needs no Docker.
      remoteBuild: true
