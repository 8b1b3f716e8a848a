// Read by `azd deploy`, which sets both variables.
using 'app.bicep'

param config = json(readEnvironmentVariable('APP_CONFIG', '{}'))
param image = readEnvironmentVariable('SERVICE_VOTUM_IMAGE_NAME', '')
